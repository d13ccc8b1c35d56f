# Written by scripts/references.py from the kinds' options.

#' The options of each kind of analysis
#'
#' These are the further arguments of [analyze()], [run_study()] and [read_trials()]. One that takes
#' several values takes a vector. Each kind's page in pystim's `docs/` folder explains them.
#'
#' @section Reading tables:
#' * `columns`: Your names for the columns that pystim looks for, as in `c(rating = "answer")`.
#' * `source`: The source of tables that have no such column, as in source = "human".
#' * `where`: Keep only the rows where COLUMN=VALUE, or COLUMN!=VALUE.
#' * `wide`: How the names of columns or questions are made, as in `"{item}_{condition}"`.
#' * `join`: A table whose columns are added to the rows that agree with it, such as a key from question to item.
#' * `split_by`: A column of a run's personas. Those that agree in it become a source of their own.
#' * `sheet`: The sheet of a workbook.
#' * `header_line`: The line of the header, or 0 for none.
#' * `separator`: A character, or tab or space.
#' * `decimal`: The decimal mark, where a file leaves it in doubt. One of `"."`, `","`.
#' * `encoding`: Such as utf-8, cp1250 or cp1252. Default: what the file looks like.
#' * `platform`: Whose export the tables are. With none, they are read as they stand. One of `"auto"`, `"none"`,
#'   `"qualtrics"`, `"jspsych"`, `"psychopy"`, `"pcibex"`, `"gorilla"`, `"mturk"`, `"labjs"`. Default: `"auto"`.
#' * `shared_ids`: Whether participants who have the same id in two inputs are the same people or different ones.
#'   One of `"same"`, `"different"`.
#'
#' @section continuation:
#' Implicit causality in sentence continuations.
#'
#' * `relations`: lexicon (the default), coders, your table of connectives, or DiMLex's XML.
#' * `language`: de or en, where neither a column nor the text shows it. One of `"de"`, `"en"`.
#' * `measure`: What coreference biases are computed from. One of `"referent"`, `"first_mention"`,
#'   `"probability"`. Default: `"referent"`.
#' * `reference`: The source whose verb biases the others are correlated with. Default: human.
#' * `keep_names`: Keep the trials of names that fail their screening.
#' * `draws`: Bootstrap resamples. Default: `2000`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section affordance:
#' Which actions objects afford, and the boundary at body size.
#'
#' * `objects`: A table of the objects, with size_rank or size_cm.
#' * `reference`: The source that the others are compared with. Default: human.
#' * `boundary`: The place of the trough, if it was predicted: 4-5, or cat=3-4 for one condition.
#' * `ranks`: Divide the objects into this many equal ranks by size_cm. The default without size_rank is 7.
#' * `by`: A column of groups, such as gender, to analyze apart and compare.
#' * `keep_heights`: Keep participants who were to imagine another body but gave a height of 100 to 200 cm.
#' * `permutations`: Shuffles of the objects among the ranks. Default: `5000`.
#' * `draws`: Bootstrap resamples. Default: `2000`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section association:
#' Free association, with ratings of valence.
#'
#' * `scale`: The lowest and highest rating, for tables that do not come from a run.
#' * `reference`: The source that the others are compared with. Default: human.
#' * `normalize`: Which forms count as one word. Stem and lemma correct spelling too; none only folds case. One
#'   of `"stem"`, `"lemma"`, `"spelling"`, `"none"`. Default: `"stem"`.
#' * `language`: The language of the words, as a two-letter code. Default: `"en"`.
#' * `spelling`: A table of words and their corrections. A word that is its own correction is left as it is.
#' * `alpha`: The level at which a word's ratings differ from the rest. Default: `0.1`.
#' * `min_count`: Words with fewer ratings are not tested, and count as neutral. Default: `1`.
#' * `correction`: The correction for testing all of a source's words. One of `"none"`, `"holm"`, `"fdr"`.
#'   Default: `"none"`.
#' * `direction`: What makes a word that differs positive or negative: its median, or its mean rank. One of
#'   `"median"`, `"rank"`. Default: `"median"`.
#' * `lexicon`: The NRC emotion lexicon, a table of valence and arousal such as NRC VAD, or data:warriner.
#' * `lexicon_scale`: The ends of the scale of valence and arousal, if not 0,1 or -1,1 or 1,9.
#' * `show`: A cue whose frames are drawn; the first by default.
#' * `draws`: Subsamples, for comparing sources at equal sample size. Default: `200`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section contamination:
#' Whether a model can recite a study's items.
#'
#' * `conf_level`: The level of intervals. Default: `0.95`.
#'
#' @section experiment:
#' Your own experiment, from a table of items.
#'
#' * `scale`: The lowest and highest rating, for tables that do not come from a run.
#' * `option`: An answer that could be chosen, for replies that do not come from a run.
#' * `code`: A rule for free text that does not come from a run, as CODE=WORDS.
#' * `expected`: Take a model's rating as the mean of the scale's points, by their probabilities.
#' * `region`: Take the surprisal of one part alone: 0 for the marked region, and 1 for the word after it.
#' * `factor`: A column that is a factor, as COLUMN or COLUMN=FIRST_LEVEL. Default: the study's, or condition.
#' * `target`: The answer that counts as 1, where answers are labels; or correct, for the right answer.
#' * `people`: A source whose participants are people, and not a model's repetitions. Default: human.
#' * `other_scale`: A source whose responses are on a scale of their own, such as reading times.
#' * `reference`: The source that the others are compared with. Default: human.
#' * `margin`: The largest difference from people's effect that counts as none, in the response's units.
#' * `chance`: How often a guess is right, where no run gives the number of options.
#' * `ordinal`: Also fit ratings by a cumulative link mixed model, which can take minutes.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section fluency:
#' Semantic fluency: naming the members of a category.
#'
#' * `scheme`: Subcategories: a file in SNAFU's format, or data:snafu-scheme. Default: built-in animals.
#' * `category`: Use only this category.
#' * `spelling`: A file of correct and incorrect spellings, or data:snafu-spelling.
#' * `letters_only`: Remove digits and punctuation from words.
#' * `singular`: Replace an English plural by its singular, where only that is in the vocabulary.
#' * `match`: Replace an unknown word by the vocabulary's most similar one, if the similarity reaches this.
#' * `vocabulary`: A file with one word to a line, for `singular` and `match`. Default: the scheme's words.
#' * `drop_repeats`: Leave out words that a list has had before.
#' * `drop_intrusions`: Leave words outside the scheme out of every analysis.
#' * `exclude`: A table of lists to leave out, by participant and optionally source, category and list.
#' * `unknown`: For switches by norms: drop a word outside the scheme, or switch to it and from it. One of
#'   `"drop"`, `"switch"`. Default: `"drop"`.
#' * `reference`: The source that the others are compared with. Default: human.
#' * `vectors`: A word2vec or GloVe text file, data:numberbatch, or an encoder as hf:NAME.
#' * `frequencies`: A table of words and their frequencies, for the foraging models.
#' * `phonology`: A table of two words and their phonological similarity.
#' * `semantic_weight`: The weight of semantic against phonological similarity. Default: `0.5`.
#' * `rise`: The delta rule's rise, in standard deviations, that ends a run of switches. Default: `0.5`.
#' * `fall`: The delta rule's fall, in standard deviations, that makes a switch. Default: `0.5`.
#' * `switch_rule`: What predicted switches are scored against. Default: median with vectors, else fluid. One of
#'   `"fluid"`, `"static"`, `"median"`, `"drop"`, `"multimodal"`, `"delta"`, `"multimodal_delta"`, `"slope"`,
#'   `"own"`.
#' * `all_references`: Give models all of people's lists as BLEU references, one more than people have.
#' * `ngram`: The order of the n-gram that predicts next words. Default: `2`.
#' * `draws`: Bootstrap resamples. Default: `2000`.
#' * `permutations`: Permutations of each Mantel test. Default: `9999`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section game:
#' Games for two: cooperation, coordination, fairness and trust.
#'
#' * `target`: The action to follow over rounds. Default: cooperate, stag, football, or else the first by name.
#' * `reference`: The source that the others are compared with. Default: human.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section horizon:
#' Directed and random exploration.
#'
#' * `reference`: The source that the others are compared with. Default: human.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#'
#' @section minimal-pairs:
#' Which of two sentences is the acceptable one.
#'
#' * `reference`: The source that the others are compared with. Default: human.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#'
#' @section naming:
#' Naming colors or other stimuli, across languages.
#'
#' * `term`: A term that was offered, for replies that do not come from a run. Without any, naming is free.
#' * `reference`: The source that the others are compared with. Default: human.
#' * `language`: The language of tables that do not state theirs.
#' * `stimuli`: A table of the stimuli's colors and places in the map, or data:wcs-chips.
#' * `draws`: Bootstrap resamples. Default: `2000`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section norms:
#' Ratings of many words or pairs, against people's norms.
#'
#' * `scale`: The lowest and highest rating, for tables that do not come from a run. Others are set aside.
#' * `expected`: Take a model's rating as the mean of the scale's points, by their probabilities.
#' * `dimension`: A column of ratings in a table with a row for each item, as COLUMN or DIMENSION=COLUMN.
#' * `reference`: The source that the others are compared with. Default: human.
#' * `other_scale`: A source whose values are on a scale of their own, and so are only correlated.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section questionnaire:
#' Scales and surveys: scores, reliability and groups, beside people's.
#'
#' * `scale`: The lowest and highest answer, for tables that do not come from a run. Others are set aside.
#' * `option`: The label of an answer, from the lowest to the highest, for tables that hold labels.
#' * `key`: A table with the columns item, subscale and reverse. Default: the key of a run or a data set.
#' * `already_reversed`: A source whose answers to reversed items have been recoded already.
#' * `repeated`: A source in your own table whose participants are repetitions of one prompt, and so no
#'   respondents.
#' * `group`: A column that describes respondents, such as gender or age. Its effects are compared with people's.
#' * `margin`: The largest difference from people's effect that counts as none. Default: 0.2 of their SD.
#' * `reference`: The source that the others are compared with. Default: human.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section reading:
#' Surprisal as a predictor of reading times or ERPs.
#'
#' * `unit`: The unit of surprisal: of your own columns, and in which to give a run's. Default for a run: bits.
#'   One of `"bits"`, `"nats"`.
#' * `measure`: A column of reading times, or another measure of each word. Default: rt.
#' * `surprisal`: A column that holds surprisals. A run supplies its own.
#' * `baseline`: The right side of the formula that surprisal is added to. Default: `"length + frequency +
#'   position"`.
#' * `spillover`: How many earlier words count too, with their surprisal and their numbers in the baseline.
#'   Default: `0`.
#' * `entropy`: Add a run's entropy as a predictor, beside its surprisal.
#' * `drop_punctuation`: Leave out the measures of words that hold a punctuation mark.
#' * `language`: The language in which to look up frequencies, where the table has no column frequency. Default:
#'   `"en"`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#'
#' @section similarity:
#' Ratings of pairs of stimuli.
#'
#' * `scale`: The lowest and highest rating of replies that are not a run's. If given, it also bounds ratings.
#' * `expected`: Take a model's rating as the mean of the scale's points, by their probabilities.
#' * `reference`: The source that the others are compared with: human, or else physical distance.
#' * `dissimilarity`: A source whose values are dissimilarities.
#' * `confusion`: A source whose values count how often a (the row) was taken for b (the column).
#' * `stimuli`: A table with the columns label and value, for physical distance.
#' * `unmatched`: What to do with stimuli that only one of two compared sources has. One of `"error"`, `"drop"`.
#'   Default: `"error"`.
#' * `draws`: Bootstrap resamples. Default: `2000`.
#' * `permutations`: Permutations of each Mantel test. Default: `9999`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section triplets:
#' Which of three stimuli is the odd one out.
#'
#' * `reference`: The source that the others are compared with. Default: human.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#'
#' @section two-step:
#' Model-based and model-free learning.
#'
#' * `trials`: Analyze only each participant's first N trials, so that all sources have had as long to learn.
#' * `reference`: The source that the others are compared with. Default: human.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#'
#' @section coding:
#' A second model as the coder of another study's replies.
#'
#'
#' @section mixed:
#' Linear and generalized mixed models.
#'
#' * `formula`: An lme4 formula, as in 'y ~ a * b + (1 + a | item)'.
#' * `family`: The distribution of the response. One of `"gaussian"`, `"binomial"`, `"poisson"`, `"ordinal"`.
#'   Default: `"gaussian"`.
#' * `test`: A fixed term to test by likelihood ratio, as in a:b, or several to test together, as in 'a + a:b'.
#' * `by`: Fit each group of this column separately.
#' * `factor`: A column whose numbers are labels. COLUMN=LEVEL also sets the reference level.
#' * `coding`: How factors are coded. One of `"centered"`, `"sum"`, `"treatment"`. Default: `"centered"`.
#' * `interval`: The kind of interval for the coefficients. One of `"wald"`, `"bootstrap"`. Default: `"wald"`.
#' * `draws`: Resamples for bootstrap intervals. Default: `1000`.
#' * `simplify`: Simplify the random effects of a singular or unconverged fit, and say how.
#' * `missing`: What to do with rows that lack a value. One of `"error"`, `"drop"`. Default: `"error"`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section mantel:
#' A Mantel test of two labeled matrices.
#'
#' * `method`: The correlation. One of `"pearson"`, `"spearman"`. Default: `"pearson"`.
#' * `alternative`: The tail of the test. One of `"two-sided"`, `"greater"`, `"less"`. Default: `"greater"`.
#' * `permutations`: How many orders of the stimuli to draw. If there are fewer, all are used. Default: `9999`.
#' * `control`: A third matrix to hold constant, for a partial test.
#' * `diagonal`: Count the diagonal too, as for transition matrices.
#' * `unmatched`: What to do with labels that some matrix lacks. One of `"error"`, `"drop"`. Default: `"error"`.
#' * `backend`: scikit-bio is faster on large distance matrices, and takes no others. One of `"r"`,
#'   `"scikit-bio"`. Default: `"r"`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section correlations:
#' Whether two correlations differ.
#'
#' * `pair`: Two columns to correlate, as in x,y. Give two pairs, or one with `between`.
#' * `between`: A column with two independent groups, in which the one pair is compared.
#' * `alternative`: greater: the first correlation is expected to be the greater. One of `"two-sided"`,
#'   `"greater"`, `"less"`. Default: `"two-sided"`.
#' * `missing`: What to do with rows that lack a value. One of `"error"`, `"drop"`. Default: `"error"`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section anova:
#' Repeated-measures and mixed ANOVA.
#'
#' * `response`: The column of measurements.
#' * `within`: A factor that varies within participants; at most two.
#' * `between`: A factor that varies between participants.
#' * `participant`: The column that identifies participants. Default: `"participant"`.
#' * `by`: A column, such as region, in each of whose groups the analysis is run.
#' * `missing`: What to do with rows that lack a value, and participants who lack a cell. One of `"error"`,
#'   `"drop"`. Default: `"error"`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#'
#' @section overview:
#' Each model beside people, across reports.
#'
#' * `model`: Show only this model.
#'
#' @section ppi:
#' A few people's answers joined with many of a model's.
#'
#' * `human`: The column of people's answers, which is empty where no person answered.
#' * `predicted`: The column of the model's answers.
#' * `formula`: The predictors, as in '~ age + gender'. Without it, the mean is estimated.
#' * `cluster`: A column whose rows belong together, such as one person's.
#' * `family`: binomial gives log odds, for answers of 0 and 1. One of `"gaussian"`, `"binomial"`. Default:
#'   `"gaussian"`.
#' * `weight`: The weight of the model's answers. Default: the best one for each estimate.
#' * `missing`: What to do with rows that lack a prediction, a predictor or a cluster. One of `"error"`,
#'   `"drop"`. Default: `"error"`.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#'
#' @section power:
#' From a pilot: power, or how many people a model saves.
#'
#' * `scale`: The lowest and highest rating, for tables that do not come from a run.
#' * `option`: An answer that could be chosen, for replies that do not come from a run.
#' * `code`: A rule for free text that does not come from a run, as CODE=WORDS.
#' * `expected`: Take a model's rating as the mean of the scale's points, by their probabilities.
#' * `region`: Take the surprisal of one part alone: 0 for the marked region, and 1 for the word after it.
#' * `factor`: A column that is a factor, as COLUMN or COLUMN=FIRST_LEVEL. Default: the study's, or condition.
#' * `target`: The answer that counts as 1, where answers are labels; or correct, for the right answer.
#' * `people`: A source whose participants are people, and not a model's repetitions. Default: human.
#' * `other_scale`: A source whose responses are on a scale of their own, such as reading times.
#' * `reference`: The source that the others are compared with. Default: human.
#' * `items`: Numbers of items to try.
#' * `repetitions`: Numbers of answers to each item in each condition. Default: 1, 5, 20 and the pilot's.
#' * `effect`: The smallest effect of interest, in the response's units. Default: each one's estimate in the
#'   pilot.
#' * `term`: Show only this factor or interaction, as in a:b.
#' * `alpha`: The level of the two-sided test. Default: `0.05`.
#' * `draws`: Simulated studies for each size. Default: `10000`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#' * `human`: The column of people's answers. With `predicted`, the report says how many people a model saves.
#' * `predicted`: The column of the model's answers to the same cases.
#' * `formula`: With `predicted`: the predictors, as in '~ age + gender'.
#' * `cluster`: With `predicted`: the column of participants, if each has several rows.
#' * `family`: With `predicted`: binomial is for log odds. One of `"gaussian"`, `"binomial"`. Default:
#'   `"gaussian"`.
#' * `missing`: With `predicted`: what to do with rows that lack a prediction. One of `"error"`, `"drop"`.
#'   Default: `"error"`.
#' * `participants`: With `predicted`: numbers of people to try.
#' * `predictions`: With `predicted`: for how many further people the model would answer. Default: `10000`.
#'
#' @section fmri:
#' Task fMRI: contrasts, regions, their ANOVA, and group maps.
#'
#' * `contrast`: A contrast of trial types, as in "house - face" or "tools = (saw + drill) / 2".
#' * `factor`: A column of the events whose levels are a factor of the ANOVA; at most two.
#' * `trial_type`: A trial type that belongs in the factors' cells, where others state their levels too.
#' * `baseline`: A trial type, such as fixation, that estimates are measured from. By default, unmodeled time.
#' * `region`: A mask, as FILE or NAME=FILE, or labels of an atlas, as NAME=FILE:3,4. Masks of one name are
#'   joined.
#' * `atlas_threshold`: The value from which a voxel of a probabilistic mask belongs to its region.
#' * `conjunction`: A contrast that a region's voxels must show.
#' * `threshold`: The z above which a voxel counts, and clusters form. Default: `3.1`.
#' * `alpha`: The family-wise error rate of clusters. Default: `0.05`.
#' * `permutations`: Sign flips of the participants, for each group map. Default: `2000`.
#' * `bids`: The raw BIDS folder, if the events are not beside the runs.
#' * `task`: The task, if a folder holds several.
#' * `space`: The space, if a folder holds several.
#' * `mask`: A brain mask for all runs.
#' * `confound`: A column of the confounds, with * for any letters, or none. By default, fMRIPrep's six of
#'   motion.
#' * `tr`: The repetition time in seconds, if the files do not state it.
#' * `hrf`: The model of the hemodynamic response. One of `"glover"`, `"spm"`. Default: `"glover"`.
#' * `high_pass`: Drifts slower than this, in Hz, are modeled. Default: `0.01`.
#' * `smoothing`: The width (FWHM) of Gaussian smoothing, in mm.
#' * `conf_level`: The level of intervals. Default: `0.95`.
#' * `seed`: The same seed gives the same numbers. Default: `1`.
#' @name kinds
NULL
