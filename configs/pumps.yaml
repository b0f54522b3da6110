# Which pumps will fail? Few do, so at the usual threshold of 0.5 a model misses most of them.
# The search finds a better threshold inside each split.
target: failed
positive: "yes"
metrics: [f1, recall, precision]

models:
  usual:
    estimator: LogisticRegression
  tuned:
    estimator: LogisticRegression
    search:
      threshold: [0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5]
