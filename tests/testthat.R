library(testthat)
library(pystim)

test_check("pystim")
