# Each case has pystim's resamples and boot's.
inside <- asNamespace("pystim")
draws <- 1000
set.seed(1)

people <- as.matrix(dist(rnorm(25)))
cells <- which(upper.tri(people), arr.ind = TRUE)
target <- people[cells]
ratings <- target + rnorm(300) + matrix(rnorm(3000), 300)
means <- rowMeans(ratings)
model <- replace(people, rbind(cells, cells[, 2:1]), rep(means, 2))
columns <- data.frame(x = means, y = target)

names_of <- function(answers) {
  stimulus <- rep(1:330, answers)
  data.frame(stimulus, label = round(stimulus / 22 + rnorm(330 * answers, sd = 0.5)) %% 15 + 1, person = NA)
}
namers <- list(names_of(10), names_of(20))
answers <- rbind(cbind(namers[[1]], namer = 1), cbind(namers[[2]], namer = 2))
answers$cell <- answers$stimulus + 330 * (answers$label - 1)

plain_rand <- function(data, i) {
  dominant <- function(rows) max.col(matrix(tabulate(data$cell[rows], 330 * 15), 330), "first")
  counts <- table(dominant(i[data$namer[i] == 1]), dominant(i[data$namer[i] == 2]))
  margins <- c(sum(choose(rowSums(counts), 2)), sum(choose(colSums(counts), 2)))
  chance <- prod(margins) / choose(sum(counts), 2)
  (sum(choose(counts, 2)) - chance) / (mean(margins) - chance)
}

cases <- list(
  repetitions = list(
    pystim = function() inside$over_raters(list(sums = ratings, counts = ratings^0), target, draws),
    boot = function() boot::boot(t(ratings), function(data, i) cor(colMeans(data[i, ]), target), draws)$t
  ),
  stimuli = list(
    pystim = function() inside$over_stimuli(means, target, cells, draws),
    boot = function() {
      boot::boot(1:25, function(data, i) {
        pairs <- cbind(i[cells[, 1]], i[cells[, 2]])
        pairs <- pairs[pairs[, 1] != pairs[, 2], ]
        cor(model[pairs], people[pairs])
      }, draws)$t
    }
  ),
  rows = list(
    pystim = function() pystim::bootstrap_ci(columns, "pearson", c("x", "y"), draws = draws)$replicates,
    boot = function() boot::boot(columns, function(data, i) cor(data$x[i], data$y[i]), draws)$t
  ),
  ari = list(
    pystim = function() {
      labels <- lapply(namers, inside$resampled_labels, 330, draws)
      inside$column_rand(labels[[1]], labels[[2]])
    },
    boot = function() boot::boot(answers, plain_rand, draws, strata = answers$stimulus + 330 * answers$namer)$t
  )
)

resample <- cases[[arguments[1]]][[arguments[2]]]
report(function() {
  values <- c(resample())
  c(mean(values), sd(values))
}, if (arguments[1] == "ari") 3 else 21)
