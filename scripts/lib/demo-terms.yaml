awards:
  - {id: DEMO-001, title: Simulation of dense matter, funder: Example Research Council, pi: user1,
     accounts: [science], from: 2026-01-01, to: 2027-01-01, gpu_hours: 5000}
rates:
  - {type: h100, from: 2026-01-01, weight: 8.0, price: "2.40", currency: EUR}
  - {type: a100, from: 2026-01-01, weight: 4.0, price: "1.20"}
  - {type: rtx2080ti, from: 2026-01-01, weight: 1.5, price: "0.45"}
  - {type: gtx1080ti, from: 2026-01-01, weight: 1.0, price: "0.30"}
  - {type: p40, from: 2026-01-01, weight: 1.0, price: "0.30"}
  - {type: 1g.10gb, from: 2026-01-01, weight: 0.5, price: "0.15"}
  - {type: untyped, from: 2026-01-01, weight: 1.0, price: "0.30"}
