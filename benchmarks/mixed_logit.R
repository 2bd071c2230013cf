# Times glmer at its defaults on the reference cases. Usage: Rscript mixed_logit.R FOLDER REPEATS
# Prints each case's name and its best CPU time in seconds.
suppressMessages(library(lme4))
arguments <- commandArgs(trailingOnly = TRUE)

for (path in list.files(arguments[1], "\\.json$", full.names = TRUE)) {
  case <- jsonlite::fromJSON(path)
  data <- read.csv(file.path(arguments[1], case$data), stringsAsFactors = TRUE)
  if (!is.null(case$subset)) data <- data[eval(parse(text = case$subset), data), ]
  seconds <- replicate(as.integer(arguments[2]), {
    time <- system.time(suppressMessages(suppressWarnings(glmer(as.formula(case$formula), data, binomial))))
    time[["user.self"]] + time[["sys.self"]]
  })
  cat(case$case, min(seconds), "\n")
}
