from exporter.runtime.feature import Feature

FEATURE = Feature(
    __package__,
    jobs="jobs:jobs",
    metrics="metrics:METRICS",
    fields="views:FIELDS",
    summary="text:summary",
)
