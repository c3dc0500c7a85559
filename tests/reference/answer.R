# Answers the questions in a JSON file, for oracle.py. Usage: Rscript answer.R IN OUT
suppressMessages({
  library(jsonlite); library(splines); library(car); library(lmtest)
  library(sandwich); library(ivreg); library(broom); library(emmeans); library(fixest); library(glmnet)
})
icuSetCollate(locale = "en_US")
options(width = 80, warn = -1)
paths <- commandArgs(trailingOnly = TRUE)
input <- read_json(paths[1])

# Doubles travel as hexadecimal, so that both languages see the same bits.
as_column <- function(column) {
  values <- vapply(column$values, function(value) if (is.null(value)) NA_character_ else value, "")
  switch(column$kind, double = as.numeric(values), integer = as.integer(values),
         logical = values == "True", text = values,
         factor(values, unlist(column$levels), ordered = column$kind == "ordered"))
}
frames <- lapply(input$frames, function(columns) list2DF(lapply(columns, as_column)))

shown <- function(x) structure(capture.output(print(x)), class = "shown")

as_answer <- function(x) {
  if (inherits(x, "shown")) return(list(text = I(unclass(x))))
  if (is.character(x)) return(list(labels = I(unname(x))))
  if (is.data.frame(x)) x <- as.matrix(x)
  if (!is.matrix(x)) return(list(values = I(as.numeric(x)), index = I(as.character(names(x)))))
  list(values = I(as.numeric(t(x))), index = I(as.character(rownames(x))), columns = I(as.character(colnames(x))))
}

attempt <- function(code, scope, finish) {
  tryCatch(finish(suppressMessages(eval(str2expression(code), scope))),
           error = function(error) list(error = conditionMessage(error)))
}

answers <- lapply(input$cases, function(case) {
  scope <- list2env(list(data = frames[[case$data]]))
  failure <- attempt(case$setup, scope, function(value) { force(value); NULL })
  lapply(case$questions, function(code) if (is.null(failure)) attempt(code, scope, as_answer) else failure)
})
write_json(answers, paths[2], auto_unbox = TRUE, digits = I(13), na = "string")
