id: adsorption
field: chemistry
setting: A gas settles on a powder.
inputs:
  pressure: {range: [0.2, 8], unit: kPa, meaning: of the gas}
  mass: {range: [1, 5], unit: g, meaning: of the powder}
outputs:
  uptake:
    unit: mg
    meaning: of gas held
    law: k*mass*pressure/(b + pressure)
    variants:
      - k*mass*pressure**p
      - k*mass*(pressure/(b + pressure) + c*pressure)
constants:
  k: {range: [0.4, 125], log: true}
  b: {range: [0.6, 2.5]}
  p: {range: [0.2, 0.42]}
  c: {range: [0.04, 0.12]}
