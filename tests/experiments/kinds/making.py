import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

PROMPTS = {"coat": ["coat", "a photo of a coat."], "boot": ["boot"]}


def prompt_direction(world):
    return np.mean([world.texts[text] for text in PROMPTS["coat"]], axis=0) - world.texts["boot"]


def separation(scores, truth):
    a, b = scores[truth == 1], scores[truth == 0]
    return {
        "gap": a.mean() - b.mean(),
        "auc": roc_auc_score(truth, scores),
        "cohens_d": stats.ttest_ind(a, b).statistic * np.sqrt(1 / len(a) + 1 / len(b)),
        "overlap": 1 - stats.ks_2samp(a, b).statistic,
    }


def accuracy(estimator, features, truth, folds=5, seed=42):
    split = StratifiedKFold(folds, shuffle=True, random_state=seed)
    return (cross_val_predict(estimator, features, truth, cv=split) == truth).mean()


def captions_of(world):
    return np.array([world.texts[text] for text in world.columns["caption"]])
