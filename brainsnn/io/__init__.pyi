from .exports import table_text as table_text
from .exports import to_neo as to_neo
from .exports import to_nifti as to_nifti
from .exports import write_table as write_table
from .fmri import read_fmri as read_fmri
from .physionet import read_physionet as read_physionet
from .reading import read_trials as read_trials
