# Times R expressions for timing.py, which sends one JSON request to a line.
suppressMessages({
  library(jsonlite); library(splines); library(fixest); library(car); library(lmtest)
  library(sandwich); library(leaps); library(ivreg); library(broom)
  library(fastglm); library(glmnet); library(emmeans); library(marginaleffects)
})
options(warn = -1)
setFixest_notes(FALSE)
setFixest_nthreads(0)
scope <- new.env()

read_frame <- function(path, rows, columns) {
  file <- file(path, "rb")
  on.exit(close(file))
  list2DF(lapply(columns, function(column) {
    values <- readBin(file, "double", rows)
    values[is.nan(values)] <- NA
    levels <- unlist(column$levels)
    switch(column$kind, number = values, integer = as.integer(values), text = levels[values],
           factor = structure(as.integer(values), levels = levels, class = "factor"))
  }))
}

timed <- function(code, budget) {
  expression <- str2expression(code)
  times <- numeric()
  repeat {
    start <- Sys.time()
    value <- eval(expression, scope)
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
    if (sum(times) > budget && (length(times) > 3 || sum(times) > 3 * budget)) break
  }
  list(seconds = median(if (length(times) > 1) times[-1] else times),
       value = if (is.numeric(value) && length(value) <= 5000) I(as.numeric(value)))
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  request <- fromJSON(line, simplifyVector = FALSE)
  sink(nullfile())
  reply <- tryCatch({
    if (!is.null(request$path)) {
      scope <- new.env()
      scope$data <- read_frame(request$path, request$rows, request$columns)
    }
    if (!is.null(request$setup)) eval(str2expression(request$setup), scope)
    if (is.null(request$code)) list(seconds = 0) else timed(request$code, request$budget)
  }, error = function(error) list(error = conditionMessage(error)))
  sink()
  cat(toJSON(reply, auto_unbox = TRUE, digits = NA, null = "null", na = "null"), "\n")
  flush(stdout())
}
