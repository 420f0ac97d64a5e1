id: activation_energy
field: chemistry
setting: A substance decomposes when it is warmed.
inputs:
  concentration: {range: [0.2, 3], unit: mol/L, meaning: of the substance}
  temperature: {range: [300, 600], unit: K, meaning: of the vessel}
outputs:
  rate:
    unit: mmol/(L s)
    meaning: of decomposition
    law: k*concentration*exp(-b/temperature)
    variants:
      - k*concentration**p*exp(-b/temperature)
      - k*concentration**2*exp(-b/temperature)
constants:
  k: {range: [8, 2500], log: true}
  b: {range: [900, 1600]}
  p: {range: [0.55, 0.88]}
