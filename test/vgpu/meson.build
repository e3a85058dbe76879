subdir('eu')
subdir('units')
subdir('node')
