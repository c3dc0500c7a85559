"""Text, HTML, Markdown and LaTeX. Numbers come from below; here they are only written."""
