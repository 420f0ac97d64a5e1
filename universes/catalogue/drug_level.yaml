id: drug_level
field: biology
setting: A drug is injected and then cleared from the blood.
inputs:
  dose: {range: [10, 100], unit: mg, meaning: injected}
  time: {range: [0, 12], unit: h, meaning: since the injection}
  body_mass: {range: [20, 100], unit: kg, meaning: of the patient}
outputs:
  level:
    unit: mg/L
    meaning: in the blood
    law: k*dose*exp(-b*time)/body_mass
    variants:
      - k*dose*exp(-b*time)/body_mass**p
      - k*dose*time*exp(-c*time)/body_mass
constants:
  k: {range: [0.2, 62.5], log: true}
  c: {range: [0.2, 0.4]}
  b: {range: [0.08, 0.2]}
  p: {range: [0.6, 0.88]}
