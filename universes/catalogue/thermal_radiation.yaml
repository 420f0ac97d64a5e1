id: thermal_radiation
field: thermodynamics
setting: A hot plate glows in a cold chamber.
inputs:
  area: {range: [0.2, 2], unit: m^2, meaning: of the plate}
  temperature: {range: [0.4, 1.5], beyond: [1.5, 2.2], unit: 1000 K, meaning: of the plate}
outputs:
  power:
    unit: kW
    meaning: radiated
    law: k*area*temperature**4
    variants:
      - k*area*temperature**p
      - k*area*(temperature**4 + b*temperature)
constants:
  k: {range: [3.2, 1000], log: true}
  p: {range: [3.1, 3.85]}
  b: {range: [0.5, 2]}
