id: tank_outflow
field: fluids
setting: A tank drains through a hole.
inputs:
  depth: {range: [0.2, 4], unit: m, meaning: of the liquid above the hole}
  area: {range: [1, 6], unit: cm^2, meaning: of the hole}
outputs:
  flow:
    unit: L/s
    meaning: out of the hole
    law: k*area*sqrt(depth)
    variants:
      - k*area*depth**p
      - k*area*sqrt(depth + b)
constants:
  k: {range: [0.024, 7.5], log: true}
  p: {range: [0.62, 0.9]}
  b: {range: [0.5, 2]}
