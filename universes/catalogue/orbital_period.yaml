id: orbital_period
field: astronomy
setting: A planet circles a star.
inputs:
  radius: {range: [0.5, 6], unit: AU, meaning: of the orbit}
  star_mass: {range: [0.5, 4], unit: solar masses, meaning: of the star}
outputs:
  period:
    unit: years
    meaning: of one orbit
    law: k*radius**1.5/sqrt(star_mass)
    variants:
      - k*radius**p/sqrt(star_mass)
      - k*radius**1.5/star_mass**q
constants:
  k: {range: [0.06, 18.75], log: true}
  p: {range: [1.6, 1.95]}
  q: {range: [0.62, 0.95]}
