"""The rest of a study: keywords, topic shares, time, and any word's company. docs/study.md explains them."""
