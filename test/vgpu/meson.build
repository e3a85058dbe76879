subdir('eu')
