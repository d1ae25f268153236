"""The names that version 2 of the saved format fixes. docs/saved-models.md describes each field."""

FORMAT, VERSION = "ogive-model", 2

COLUMN_TYPES = ("number", "labelled", "boolean", "text", "date")
# The fields of "sample", which are options of the fit, with their types.
SAMPLE: dict[str, type] = {
    **dict.fromkeys(("where", "frequency", "trials", "id", "sampling_weights", "cluster", "strata"), str),
    **{"single_cluster": str, "robust": bool, "small_sample": bool, "prevalence": float},
}
COUNTS = ("n", "events", "excluded", "parameters", "df")
STATISTICS = (
    *("n", "events", "excluded", "parameters", "log_likelihood", "deviance", "null_deviance", "chi_square", "df"),
    *("p_value", "aic", "bic", "r2_mcfadden", "r2_cox_snell", "r2_nagelkerke", "r2_tjur"),
)
# Present only under a design with clusters or strata.
DESIGN_STATISTICS = ("f_statistic", "df_denominator")
# What a transform has learned: single numbers, and lists of numbers.
TRANSFORM_NUMBERS = ("mean", "sd")
TRANSFORM_LISTS = ("centres", "norms", "powers", "knots", "breaks")
# JSON has no infinity, which the outer breaks of cut() may be.
INFINITIES = {"-Inf": float("-inf"), "Inf": float("inf")}
