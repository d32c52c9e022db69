name: mix
sources: [joint, distilled]
