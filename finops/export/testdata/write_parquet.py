"""Writes pyarrow.parquet. With pyarrow 27, its tags have pages with no values."""
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 4
pq.write_table(
    pa.table({
        "BillingAccountId": ["a"] * ROWS,
        "BillingCurrency": ["EUR"] * ROWS,
        "BillingPeriodStart": [date(2026, 3, 1)] * ROWS,
        "ChargePeriodStart": [datetime(2026, 3, 4, 5)] * ROWS,
        "BilledCost": pa.array([Decimal("-1.125")] * ROWS, pa.decimal128(38, 18)),
        "EffectiveCost": [0.1] * ROWS,
        "Tags": pa.array([{"Owner": "ann", "tier": "db"}] * ROWS, pa.map_(pa.string(), pa.string())),
    }),
    "pyarrow.parquet", use_deprecated_int96_timestamps=True, data_page_version="2.0", data_page_size=1, write_batch_size=2,
    store_schema=False, write_statistics=False,
)
