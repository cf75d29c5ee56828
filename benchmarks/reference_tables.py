"""The public classification tables, each as its inputs and its labels, read without prexp."""

import pandas as pd
from scipy.io import arff, loadmat
from sklearn.datasets import load_svmlight_file


def delimited(target=None, unused=(), **options):
    """A reader of CSV files. The target is the last column unless it is named."""

    def read(path):
        return divided(pd.read_csv(path, **options).drop(columns=list(unused)), target)

    return read


def divided(frame, target=None):
    target = frame.columns[-1] if target is None else target
    frame = frame.dropna(subset=[target])
    return frame.drop(columns=[target]).rename(columns=str), frame[target].astype(str)


def weka(path):
    frame = pd.DataFrame(arff.loadarff(path)[0])
    for name in frame.select_dtypes(exclude="number"):
        words = frame[name].str.decode("utf-8")
        frame[name] = words.where(words != "?")
    return divided(frame)


def libsvm(path):
    numbers, labels = load_svmlight_file(path)
    return divided(pd.DataFrame(numbers.toarray()).assign(label=labels.astype(int)))


def faces(path):
    """Twenty people, and every other pixel each way: boosting takes minutes a fit on the whole."""
    arrays = loadmat(path)
    pixels = arrays["X"].reshape(-1, 32, 32)[:, ::2, ::2].reshape(-1, 256)
    return divided(
        pd.DataFrame(pixels.astype(float)).assign(person=arrays["Y"].ravel()).query("person <= 20")
    )


TABLES = {
    "adult": ("adult.data", delimited(header=None, skipinitialspace=True, na_values="?")),
    "german": ("german.data", delimited(header=None, sep=" ")),
    "heart_cleveland": ("heart_cleveland.csv", delimited(na_values="?")),
    "heart_scale": ("heart_scale", libsvm),
    "indian_pines": (
        "indian_pines.parquet",
        lambda path: divided(pd.read_parquet(path).drop(columns=["row", "column"])),
    ),
    "iris": ("iris.data", delimited(header=None)),
    "labor": ("labor.arff", weka),
    "letter": ("letter-recognition.data", delimited(0, header=None)),
    "mnist": ("mnist_5k.csv.gz", delimited(header=None)),
    "ocr": ("ocr_letters.csv.gz", delimited(unused=["word", "position", "fold"])),
    "optdigits": ("optdigits.tra", delimited(header=None)),
    "orl": ("ORL.mat", faces),
    "parkinsons": ("parkinsons.data", delimited("status", ["name"])),
    "penguins": ("penguins.csv", delimited("species")),
    "raisin": ("Raisin_Dataset.xlsx", lambda path: divided(pd.read_excel(path))),
    "titanic": ("titanic.csv", delimited("Survived", ["PassengerId", "Name", "Ticket"])),
    "vowel": ("vowel.train", delimited("y", ["row.names"])),
    "watermelon": ("watermelon_3_utf8.csv", delimited(unused=["编号"])),
    "weather": ("weather.numeric.arff", weka),
    "winequality": ("winequality-red.csv", delimited(sep=";")),
}
