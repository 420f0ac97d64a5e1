id: pendulum
field: mechanics
setting: A bob swings on a string through a small angle.
inputs:
  length: {range: [0.2, 2], beyond: [2, 5], unit: m, meaning: of the string}
  gravity: {range: [2, 20], unit: m/s^2, meaning: acceleration of free fall}
outputs:
  period:
    unit: s
    meaning: of one swing
    law: k*sqrt(length/gravity)
    variants:
      - k*length**p/sqrt(gravity)
      - k*(sqrt(length/gravity) + b*length)
constants:
  k: {range: [0.4, 125], log: true}
  p: {range: [0.62, 0.9]}
  b: {range: [0.1, 0.4]}
