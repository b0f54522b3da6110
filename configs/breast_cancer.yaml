# Is a tumour malignant? Two classes, with a search over the strength of the penalty.
target: diagnosis
positive: malignant
metrics: [roc_auc, accuracy, recall, precision]

models:
  logistic:
    estimator: LogisticRegression
    params: {max_iter: 1000}
    search:
      C: [0.001, 0.01, 0.1, 1, 10, 100]
  neighbours:
    estimator: KNeighborsClassifier
    params: {n_neighbors: 15}
