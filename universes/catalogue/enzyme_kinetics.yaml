id: enzyme_kinetics
field: biology
setting: An enzyme converts its substrate.
inputs:
  substrate: {range: [0.2, 8], unit: mmol/L, meaning: concentration}
  enzyme: {range: [0.5, 4], unit: µmol/L, meaning: concentration}
outputs:
  rate:
    unit: µmol/(L s)
    meaning: at which the product forms
    law: k*enzyme*substrate/(b + substrate)
    variants:
      - k*enzyme*substrate**p/(b + substrate**p)
      - k*enzyme*substrate/(b + substrate + c*substrate**2)
constants:
  k: {range: [0.4, 125], log: true}
  b: {range: [1, 3.5]}
  p: {range: [1.4, 2.4]}
  c: {range: [0.08, 0.25]}
