id: diode_current
field: electromagnetism
setting: A voltage is applied across a diode.
inputs:
  voltage: {range: [0.05, 0.5], beyond: [0.5, 0.7], unit: V, meaning: across the diode}
  area: {range: [1, 5], unit: mm^2, meaning: of the junction}
outputs:
  current:
    unit: mA
    meaning: through the diode
    law: k*area*(exp(b*voltage) - 1)
    variants:
      - k*area**p*(exp(b*voltage) - 1)
      - k*(area*(exp(b*voltage) - 1) + c*voltage)
constants:
  k: {range: [0.02, 6.25], log: true}
  b: {range: [4, 8]}
  p: {range: [0.55, 0.85]}
  c: {range: [20, 60]}
