import ctypes


def get_device_id():
    device = ctypes.c_int()
    ctypes.CDLL(None).cudaGetDevice(ctypes.byref(device))
    return device.value
