tests += {'name': 'parts/reported', 'sources': files('reported.c'), 'dependencies': [shell, test_kernels],
  'depends': [cmrt, node_module], 'c_args': ['-DCOMMAND="@0@"'.format(cmrt.full_path()),
    '-DLIBRARY="@0@"'.format(libcmrt.full_path()), '-DVIDEO_LIBRARY="@0@"'.format(libcmrt_video.full_path())]}
