id: heat_conduction
field: thermodynamics
setting: Heat flows through a wall.
inputs:
  area: {range: [1, 6], unit: m^2, meaning: of the wall}
  difference: {range: [5, 50], unit: K, meaning: in temperature between its faces}
  thickness: {range: [5, 30], unit: cm, meaning: of the wall}
outputs:
  heat_flow:
    unit: W
    meaning: through the wall
    law: k*area*difference/thickness
    variants:
      - k*area*difference**p/thickness
      - k*area*difference/(thickness + b)
constants:
  k: {range: [1.6, 500], log: true}
  p: {range: [1.1, 1.4]}
  b: {range: [4, 15]}
