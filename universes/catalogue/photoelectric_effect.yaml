id: photoelectric_effect
field: quantum physics
setting: Light frees electrons from a metal.
inputs:
  frequency: {range: [6, 15], unit: 100 THz, meaning: of the light}
  intensity: {range: [1, 10], unit: W/m^2, meaning: of the light}
outputs:
  stopping_voltage:
    unit: V
    meaning: that just stops the electrons
    law: k*(frequency - b)
    variants:
      - k*(frequency - b + c*intensity)
      - k*(q*frequency**2 - b)
constants:
  k: {range: [0.024, 7.5], log: true}
  q: {range: [0.08, 0.12]}
  b: {range: [2.5, 5.5]}
  c: {range: [0.2, 0.6]}
