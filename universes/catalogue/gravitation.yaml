id: gravitation
field: astronomy
setting: Two spheres attract each other on a torsion balance.
inputs:
  mass_1: {range: [1, 10], unit: kg, meaning: of one sphere}
  mass_2: {range: [1, 10], unit: kg, meaning: of the other}
  distance: {range: [1.5, 4], unit: m, meaning: between their centres}
outputs:
  force:
    unit: nN
    meaning: of attraction
    law: k*mass_1*mass_2/distance**2
    variants:
      - k*mass_1*mass_2/distance**p
      - k*mass_1*mass_2*exp(-b*distance)/distance**2
constants:
  k: {range: [0.008, 2.5], log: true}
  p: {range: [1.2, 1.75]}
  b: {range: [0.15, 0.4]}
