subdir('eu')
subdir('units')
