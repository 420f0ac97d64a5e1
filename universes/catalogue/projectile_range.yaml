id: projectile_range
field: mechanics
setting: A ball is thrown over level ground.
inputs:
  speed: {range: [2, 20], unit: m/s, meaning: at launch}
  angle: {range: [0.1, 1.4], beyond: false, unit: rad, meaning: above the horizontal}
  gravity: {range: [4, 15], unit: m/s^2, meaning: acceleration of free fall}
outputs:
  distance:
    unit: m
    meaning: to where it lands
    law: k*speed**2*sin(2*angle)/gravity
    variants:
      - k*speed**p*sin(2*angle)/gravity
      - k*speed**2*sin(2*angle)/gravity**q
constants:
  k: {range: [0.06, 18.75], log: true}
  p: {range: [1.55, 1.9]}
  q: {range: [1.1, 1.4]}
