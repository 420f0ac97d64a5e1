id: reaction_rate
field: chemistry
setting: Two dissolved reagents react.
inputs:
  reagent_a: {range: [0.2, 3], unit: mol/L, meaning: concentration of one}
  reagent_b: {range: [0.2, 3], unit: mol/L, meaning: concentration of the other}
outputs:
  rate:
    unit: mmol/(L s)
    meaning: at which the product forms
    law: k*reagent_a*reagent_b
    variants:
      - k*reagent_a**p*reagent_b
      - k*reagent_a**2*reagent_b/(1 + b*reagent_b)
constants:
  k: {range: [0.2, 62.5], log: true}
  p: {range: [1.15, 1.85]}
  b: {range: [0.3, 1.2]}
