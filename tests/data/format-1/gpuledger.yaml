{
  "source": {"socket": "/tmp/site/socket", "user": "gpuledger", "database": "slurm_acct_db"},
  "ledger": "ledger.db",
  "timezone": "Europe/Berlin",
  "inventory": ["scontrol-show-node.txt"],
  "facility": "Example Computing Centre",
  "currency": "EUR",
  "awards": [
    {"id": "SCI-1", "title": "Matter", "funder": "Alpha", "pi": "user1", "accounts": ["science"],
     "from": "2026-01-01", "to": "2027-01-01", "gpu_hours": 5000},
    {"id": "BIO-2", "funder": "Alpha", "accounts": ["biology"], "from": "2026-03-28", "to": "2026-04-01"},
    {"id": "ML-3", "funder": "Beta", "accounts": ["ml"]},
    {"id": "IND-4", "funder": "Beta", "accounts": ["industry"]}
  ],
  "rates": [
    {"type": "a100", "from": "2026-01-01", "weight": 4, "price": "1.20"},
    {"type": "a100", "from": "2026-03-28", "weight": "3.5", "price": "1.0125"},
    {"type": "h100", "weight": 8, "price": "2.75"},
    {"type": "gtx1080ti", "weight": "0.5", "price": "0.15"},
    {"type": "p40", "price": "0.30"},
    {"gres": "shard", "weight": "0.125", "price": "0.04"}
  ]
}
