facility: Example Computing Centre
currency: EUR
awards: awards.csv
rates:
  - {type: h100, from: 2026-01-01, weight: 8.0, price: "2.40"}
  - {type: a100, from: 2026-01-01, weight: 4.0, price: "1.20"}
  - {type: a100, from: 2026-04-01, weight: 4.0, price: "1.05"}
  - {type: rtx2080ti, from: 2026-01-01, weight: 1.5, price: "0.45"}
  - {type: gtx1080ti, from: 2026-01-01, weight: 1.0, price: "0.30"}
  - {type: p40, from: 2026-01-01, weight: 1.0, price: "0.30"}
  - {type: 1g.10gb, from: 2026-01-01, weight: 0.5, price: "0.15"}
  - {type: untyped, from: 2026-01-01, weight: 1.0, price: "0.30"}
  - {type: rtx, from: 2026-01-01, weight: 1.5, price: "0.45"}
  - {type: 3g.40gb, from: 2026-01-01, weight: 2.0, price: "0.60"}
  - {gres: shard, from: 2026-01-01, weight: 0.2, price: "0.05"}
  - {gres: mps, from: 2026-01-01, weight: 0.01, price: "0.003"}
factors:
  - {account: biology, factor: 0.8, reason: Discount for a new group}
  - {state: NODE_FAIL, factor: 0, reason: Hardware fault}
