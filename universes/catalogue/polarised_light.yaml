id: polarised_light
field: optics
setting: Light passes through two polarising filters.
inputs:
  intensity: {range: [1, 10], unit: W/m^2, meaning: after the first filter}
  angle: {range: [0, 1.5], beyond: [1.5, 3], unit: rad, meaning: between the filters}
outputs:
  signal:
    unit: mV
    meaning: from the detector
    law: k*intensity*cos(angle)**2
    variants:
      - k*intensity*(cos(angle)**2 + b)
      - k*intensity**p*cos(angle)**2
constants:
  k: {range: [0.4, 125], log: true}
  b: {range: [0.15, 0.6]}
  p: {range: [0.55, 0.88]}
