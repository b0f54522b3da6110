"""The works that a paragraph of methods or the manual cites."""

# fmt: off
WORKS = {
    "Alpaydin 1999":
        "Alpaydin, E. (1999). Combined 5x2 cv F test for comparing supervised classification "
        "learning algorithms. Neural Computation 11, 1885–1892.",
    "Benjamini and Hochberg 1995":
        "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a "
        "practical and powerful approach to multiple testing. Journal of the Royal Statistical "
        "Society B 57, 289–300.",
    "Cameron et al. 2011":
        "Cameron, A. C., Gelbach, J. B. and Miller, D. L. (2011). Robust inference with multiway "
        "clustering. Journal of Business and Economic Statistics 29, 238–249.",
    "Clopper and Pearson 1934":
        "Clopper, C. J. and Pearson, E. S. (1934). The use of confidence or fiducial limits "
        "illustrated in the case of the binomial. Biometrika 26, 404–413.",
    "Cochran 1950":
        "Cochran, W. G. (1950). The comparison of percentages in matched samples. Biometrika 37, "
        "256–266.",
    "Cornish and Fisher 1938":
        "Cornish, E. A. and Fisher, R. A. (1938). Moments and cumulants in the specification of "
        "distributions. Revue de l'Institut International de Statistique 5, 307–320.",
    "DeLong et al. 1988":
        "DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas "
        "under two or more correlated receiver operating characteristic curves: a nonparametric "
        "approach. Biometrics 44, 837–845.",
    "Dietterich 1998":
        "Dietterich, T. G. (1998). Approximate statistical tests for comparing supervised "
        "classification learning algorithms. Neural Computation 10, 1895–1923.",
    "Efron 1979":
        "Efron, B. (1979). Bootstrap methods: another look at the jackknife. Annals of "
        "Statistics 7, 1–26.",
    "Efron 1987":
        "Efron, B. (1987). Better bootstrap confidence intervals. Journal of the American "
        "Statistical Association 82, 171–185.",
    "Efron and Tibshirani 1997":
        "Efron, B. and Tibshirani, R. (1997). Improvements on cross-validation: the .632+ "
        "bootstrap method. Journal of the American Statistical Association 92, 548–560.",
    "Fagerland et al. 2013":
        "Fagerland, M. W., Lydersen, S. and Laake, P. (2013). The McNemar test for binary "
        "matched-pairs data: mid-p and asymptotic are better than exact conditional. BMC "
        "Medical Research Methodology 13, 91.",
    "Friedman 1937":
        "Friedman, M. (1937). The use of ranks to avoid the assumption of normality implicit in "
        "the analysis of variance. Journal of the American Statistical Association 32, 675–701.",
    "Harrell et al. 1996":
        "Harrell, F. E., Lee, K. L. and Mark, D. B. (1996). Multivariable prognostic models: "
        "issues in developing models, evaluating assumptions and adequacy, and measuring and "
        "reducing errors. Statistics in Medicine 15, 361–387.",
    "Hill 1975":
        "Hill, B. M. (1975). A simple general approach to inference about the tail of a "
        "distribution. Annals of Statistics 3, 1163–1174.",
    "Holm 1979":
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics 6, 65–70.",
    "Hosking 1990":
        "Hosking, J. R. M. (1990). L-moments: analysis and estimation of distributions using "
        "linear combinations of order statistics. Journal of the Royal Statistical Society B "
        "52, 105–124.",
    "Kish 1965": "Kish, L. (1965). Survey Sampling. Wiley.",
    "McNemar 1947":
        "McNemar, Q. (1947). Note on the sampling error of the difference between correlated "
        "proportions or percentages. Psychometrika 12, 153–157.",
    "Nadeau and Bengio 2003":
        "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine "
        "Learning 52, 239–281.",
    "Newcombe 1998":
        "Newcombe, R. G. (1998). Improved confidence intervals for the difference between "
        "binomial proportions based on paired data. Statistics in Medicine 17, 2635–2650.",
    "Obuchowski 1997":
        "Obuchowski, N. A. (1997). Nonparametric analysis of clustered ROC curve data. Biometrics "
        "53, 567–578.",
    "Ojala and Garriga 2010":
        "Ojala, M. and Garriga, G. C. (2010). Permutation tests for studying classifier "
        "performance. Journal of Machine Learning Research 11, 1833–1863.",
    "Stuart 1955":
        "Stuart, A. (1955). A test for homogeneity of the marginal distributions in a two-way "
        "classification. Biometrika 42, 412–416.",
    "Tsamardinos et al. 2018":
        "Tsamardinos, I., Greasidou, E. and Borboudakis, G. (2018). Bootstrapping the "
        "out-of-sample predictions for efficient and accurate cross-validation. Machine "
        "Learning 107, 1895–1922.",
    "Tukey 1949":
        "Tukey, J. W. (1949). Comparing individual means in the analysis of variance. Biometrics "
        "5, 99–114.",
    "Vickers and Elkin 2006":
        "Vickers, A. J. and Elkin, E. B. (2006). Decision curve analysis: a novel method for "
        "evaluating prediction models. Medical Decision Making 26, 565–574.",
    "von Neumann 1941":
        "von Neumann, J. (1941). Distribution of the ratio of the mean square successive "
        "difference to the variance. Annals of Mathematical Statistics 12, 367–395.",
    "Wilcoxon 1945":
        "Wilcoxon, F. (1945). Individual comparisons by ranking methods. Biometrics Bulletin 1, "
        "80–83.",
    "Wilson 1927":
        "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical "
        "inference. Journal of the American Statistical Association 22, 209–212.",
    "Zou and Donner 2008":
        "Zou, G. Y. and Donner, A. (2008). Construction of confidence limits about effect "
        "measures: a general approach. Statistics in Medicine 27, 1693–1702.",
}
# fmt: on
