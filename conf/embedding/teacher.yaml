name: teacher
sources: [teacher]
