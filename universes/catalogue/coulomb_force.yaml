id: coulomb_force
field: electromagnetism
setting: Two small charged spheres are held apart.
inputs:
  charge_1: {range: [-4, 4], unit: µC, meaning: on one sphere}
  charge_2: {range: [1, 5], unit: µC, meaning: on the other}
  distance: {range: [1, 4], unit: m, meaning: between them}
outputs:
  force:
    unit: mN
    meaning: positive when they repel
    law: k*charge_1*charge_2/distance**2
    variants:
      - k*charge_1*charge_2/distance**p
      - k*charge_1*charge_2*(1/distance**2 + b/distance)
constants:
  k: {range: [0.6, 187.5], log: true}
  p: {range: [1.2, 1.75]}
  b: {range: [0.2, 0.8]}
