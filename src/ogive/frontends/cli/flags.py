"""Every option of the command line. Each has the name of the Python keyword that it sets."""

from collections.abc import Callable
from dataclasses import dataclass

from ogive.frontends.cli import flag_values
from ogive.frontends.cli.flag_values import Words


@dataclass(frozen=True)
class Flag:
    """An option. `form` shows its value in the help: words between bars are the only choices, and none is a switch."""

    name: str
    form: str
    help: str
    read: Callable[[Words], object] = flag_values.text
    short: str = ""
    # Whether it is a switch that sets its keyword to False, and so is spelled with "--no-".
    turns_off: bool = False

    @property
    def spelling(self) -> str:
        return spelled(f"no_{self.name}" if self.turns_off else self.name)

    @property
    def choices(self) -> list[str]:
        return self.form.split("|") if "|" in self.form and self.form.islower() else []


def spelled(name: str) -> str:
    """A keyword as a flag."""
    return "--" + name.replace("_", "-")


def only(flags: tuple[Flag, ...], names: str) -> tuple[Flag, ...]:
    """Those of the flags that are named."""
    known = {flag.name: flag for flag in flags}
    return tuple(known[name] for name in names.split())


def _family(words: Words) -> str:
    return {"binomial": "binary"}.get(flag_values.text(words), words[0])


MODEL = (
    Flag("family", "binary|multinomial|ordinal", "the kind of outcome (default: binary)", _family),
    Flag("link", "logit|probit|cloglog|loglog|log", "the link function (default: logit)"),
    Flag("method", "ml|firth|flic", "maximum likelihood (default), or Firth's for small or separated samples"),
    Flag(
        "order", "LEVELS", "an ordinal outcome's levels from lowest to highest, as low,middle,high", flag_values.items
    ),
    Flag("nonproportional", "TERMS", "ordinal terms that get a slope for each threshold", flag_values.items),
    Flag("prevalence", "RATE", "the population's event rate, for a case-control sample", flag_values.proportion),
)

CASES = (
    Flag("event", "LEVEL", "the outcome to model; needed unless it is numeric or a pair such as yes/no"),
    Flag("reference", "COLUMN=LEVEL", "a factor's reference level, as sex=male; repeatable", flag_values.pairs),
    Flag("where", "CONDITION", "analyse only these cases, as \"age >= 65 & sex == 'female'\""),
    Flag("frequency", "COLUMN", "counts of the identical cases in each row"),
    Flag("trials", "COLUMN", "numbers of trials, when the outcome counts events"),
    Flag("id", "COLUMN", "identifies cases in the results"),
    Flag("labels", "COLUMN=LABEL", "a column's name in tables and reports; repeatable", flag_values.pairs),
)

DESIGN = (
    Flag("sampling_weights", "COLUMN", "a survey's weights"),
    Flag("cluster", "COLUMN", "identifies clusters, such as schools or persons"),
    Flag("strata", "COLUMN", "identifies sampling strata"),
    Flag("robust", "", "sandwich standard errors, which the three options above imply"),
    Flag("small_sample", "", "clustered errors as in Stata and svyglm, without the CR2 correction", turns_off=True),
    Flag("single_cluster", "center|certainty", "how to treat a stratum with one cluster"),
)

READING = (
    Flag("sheet", "NAME", "a workbook's sheet, by name or number (default: the first with a table)"),
    Flag("separator", "CHARACTER", 'between cells, or "tab"; found from the file, as are the next two'),
    Flag("decimal", "MARK", '"." or ","'),
    Flag("encoding", "NAME", "the text encoding, such as cp1250"),
    Flag("missing", "[COLUMN=]VALUES", "more text or codes that mean missing, as income=-99,-98", flag_values.tokens),
    Flag("keep", "[COLUMN=]VALUES", "text that is a value although it looks missing, such as NA", flag_values.tokens),
    Flag("case", "merge|keep", "what to do with spellings that differ only in letter case"),
    Flag("header", "ROWS", "the row of column names, or several to join, as 1,2 (default: found)", flag_values.rows),
    Flag(
        "skip", "ROWS", "rows to leave out, as 2,3 or 8-9; one number alone means the first so many", flag_values.rows
    ),
)

SIZE = (
    Flag("memory", "SIZE", "the most memory to work in, such as 2GB; larger files are streamed"),
    Flag("scheduler", "ADDRESS", "a Dask scheduler to fit on"),
)

SELECTION = (
    Flag("direction", "backward|forward|both", "how to search (default: backward)"),
    Flag("criterion", "lr|wald|aic|bic", "how to judge a term (default: lr, or wald under a design)"),
    Flag("enter", "P", "a term enters below this p-value (default: 0.05)", flag_values.number),
    Flag("remove", "P", "a term leaves above this p-value (default: 0.10)", flag_values.number),
    Flag("force", "TERMS", "terms that always stay in", flag_values.items),
)

OTHERS = (
    Flag("columns", "COLUMNS", "describe only these", flag_values.items),
    Flag("prior", "LEVEL=SHARE", 'each group\'s share of the population, or "equal"; repeatable', flag_values.shares),
    Flag("cross_validated", "", "classify each case by the functions of all the others"),
)

OUTPUT = (
    Flag("show", "TABLE[=FILE]", 'print or save a table; repeatable; "ogive tables" lists them', flag_values.requests),
    Flag("full", "", "add the full diagnostic tables"),
    Flag("explain", "", "add the results in sentences"),
    Flag("hypothesis", "EQUATION", 'test a hypothesis, as "age = 2 * income"; repeatable', list),
    Flag("plot", "KIND[:PREDICTOR]=FILE", "draw a figure as .png, .svg or .pdf; repeatable", flag_values.requests),
    Flag("report", "FILE", "write a report as .docx, .html, .md, .tex or .xlsx"),
    Flag("save", "FILE", 'save the model as JSON, for "ogive predict" and "ogive load"'),
    Flag("json", "", "print JSON at full precision"),
)

# These go to every chosen table, figure and report that has a keyword of the name.
DETAILS = (
    Flag("interval", "profile|wald", "the method of intervals and their p-values; wald as in SPSS and Stata"),
    Flag("conf_level", "LEVEL", "the confidence level (default: 0.95)", flag_values.proportion),
    Flag("per", "COLUMN=STEP", 'effects per so many units, as age=10, or "sd"; repeatable', flag_values.units),
    Flag("ordered", "", "the rows are in order of time or place, so check their independence"),
    Flag("at", "COLUMN=VALUES", "set a predictor, as age=40,60, age=sd or sex=levels; repeatable", flag_values.grid),
    Flag("by", "COLUMNS", "separately for each level of these predictors", flag_values.items),
    Flag("values", "VALUES", "values to compare, with --show odds-ratios:PREDICTOR", flag_values.items),
    Flag("versus", "VALUE", "the value to compare them with"),
    Flag("pairwise", "", "odds ratios between every two levels"),
    Flag("opposite", "", "odds ratios of the other outcome"),
    Flag("scale", "probability|odds|logit|link", "the scale of predictions (default: probability)"),
    Flag("others", "observed|typical", "hold predictors not in --at as observed (default), or at means and modes"),
    Flag("contrast", "difference|ratio", "marginal effects as risk differences (default) or risk ratios"),
    Flag("test", "lr|wald|score", "the test of terms"),
    Flag("type", "2|3", "the type of term tests (default: 2)", flag_values.whole),
    Flag("cutoff", "P", 'classify at this probability (default: 0.5), or "youden"', flag_values.cutoff),
    Flag("groups", "N", "the number of groups of predicted risk", flag_values.whole),
    Flag("new_data", "FILE", "predict or validate on this file rather than the sample"),
    Flag("resamples", "N", "bootstrap resamples (default: 200)", flag_values.whole),
    Flag("seed", "N", "the seed of the resamples (default: 0)", flag_values.whole),
    Flag("digits", "N", "significant digits of the equation (default: 4)", flag_values.whole),
    Flag("predictors", "COLUMNS", "marginal effects of only these", flag_values.items),
    Flag("observed", "proportions|jitter|none", "what lies under the curve of an effect plot"),
    Flag("straight_line", "", "add the least-squares line to an effect plot"),
    Flag("style", "apa|spss", "the layout of the report (default: apa)"),
    Flag("title", "TEXT", "the title of the report"),
    Flag("identify", "", "let the report name cases by their --id"),
)
