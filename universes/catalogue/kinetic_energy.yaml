id: kinetic_energy
field: mechanics
setting: A moving cart is stopped in a calorimeter.
inputs:
  mass: {range: [0.5, 5], unit: kg, meaning: of the cart}
  speed: {range: [0.5, 6], unit: m/s, meaning: of the cart}
outputs:
  energy:
    unit: J
    meaning: released
    law: k*mass*speed**2
    variants:
      - k*mass*speed**p
      - k*mass*(speed**2 + b*speed**3)
constants:
  k: {range: [0.04, 12.5], log: true}
  p: {range: [2.1, 2.45]}
  b: {range: [0.05, 0.3]}
