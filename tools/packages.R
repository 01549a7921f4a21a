# Lists or installs missing R packages: Rscript tools/packages.R list|install [Suggests] [NAME...]
arguments <- commandArgs(trailingOnly = TRUE)

# A named vector of minimum versions.
declared <- function(fields) {
  entries <- trimws(unlist(strsplit(read.dcf("DESCRIPTION", fields), ",")))
  versions <- ifelse(grepl(">=", entries), gsub(".*>=|[ )]", "", entries), "0.0")
  setNames(versions, sub("[ (].*", "", entries))
}

lacking <- function(versions) {
  present <- function(name, version) {
    nzchar(system.file(package = name)) && packageVersion(name) >= version
  }
  unique(names(versions)[!mapply(present, names(versions), versions)])
}

required <- declared(c("Imports", "LinkingTo"))
named <- setdiff(arguments[-1], "Suggests")
requested <- c(
  required, setNames(rep("0.0", length(named)), named),
  if ("Suggests" %in% arguments) declared("Suggests")
)

if (arguments[1] == "list") {
  cat(lacking(requested))
} else if (length(lacking(requested))) {
  if (getOption("repos")[[1]] == "@CRAN@") chooseCRANmirror(ind = 1, local.only = TRUE)
  if (!all(lacking(requested) %in% rownames(available.packages()))) {
    configured <- getOption("repos")
    setRepositories(ind = 2)
    options(repos = c(configured, getOption("repos")))
  }
  jobs <- as.integer(Sys.getenv("JOBS", "2"))
  install.packages(lacking(requested), lib = .libPaths()[1], Ncpus = jobs, quiet = TRUE)
  if (length(lacking(required))) stop("Could not install ", toString(lacking(required)))
  if (length(lacking(requested))) message("Going on without ", toString(lacking(requested)))
}
