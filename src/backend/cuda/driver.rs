//! The CUDA driver, loaded at run time so that one binary starts on any machine.
//!
//! `cust` calls the driver's functions by name, and this file defines them. Its list is therefore
//! the program's whole use of the driver: a call to anything else fails to link. CUDA 8 exports
//! every one.

use anyhow::{Result, anyhow};
use cust::error::CudaResult;
use cust::sys::CUresult;
use libloading::Library;
use std::cell::Cell;
use std::error::Error;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

const LIBRARY: &str = "libcuda.so.1";

/// A pointer or a handle.
type Any = *mut c_void;

static DRIVER: LazyLock<Result<Driver, String>> = LazyLock::new(|| {
    // The loader's own explanation is the error's source.
    Driver::open().map_err(|error| error.source().map_or_else(|| error.to_string(), ToString::to_string))
});

thread_local! {
    /// The function that failed last, and its code. `cust` knows neither, if the code is new.
    static FAILURE: Cell<(&'static str, c_uint)> = const { Cell::new(("the driver", 0)) };
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case)]
        struct Driver {
            $($name: unsafe extern "C" fn($($type),*) -> c_uint,)*
            cuGetErrorString: unsafe extern "C" fn(c_uint, *mut *const c_char) -> c_uint,
            _library: Library,
        }

        impl Driver {
            fn open() -> Result<Self, libloading::Error> {
                // SAFETY: the library is NVIDIA's driver, and the types are those of its header.
                unsafe {
                    let library = Library::new(LIBRARY)?;
                    Ok(Self {
                        $($name: *library.get(stringify!($name))?,)*
                        cuGetErrorString: *library.get("cuGetErrorString")?,
                        _library: library,
                    })
                }
            }
        }

        $(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($argument: $type),*) -> CUresult {
                let Ok(driver) = &*DRIVER else { return CUresult::CUDA_ERROR_NO_DEVICE };
                // SAFETY: the caller keeps the contract of the function that this stands for.
                outcome(stringify!($name), unsafe { (driver.$name)($($argument),*) })
            }
        )*
    };
}

forward! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: Any);
    cuDeviceGet(device: Any, ordinal: c_int);
    cuDeviceGetName(name: Any, length: c_int, device: c_int);
    cuDeviceGetAttribute(value: Any, attribute: c_uint, device: c_int);
    cuCtxCreate_v2(context: Any, flags: c_uint, device: c_int);
    cuCtxDestroy_v2(context: Any);
    cuCtxSetCurrent(context: Any);
    cuModuleLoadDataEx(module: Any, image: Any, option_count: c_uint, options: Any, values: Any);
    cuModuleGetFunction(function: Any, module: Any, name: Any);
    cuModuleUnload(module: Any);
    cuMemAlloc_v2(address: Any, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemsetD8_v2(address: u64, value: u8, bytes: usize);
    cuMemHostAlloc(pointer: Any, bytes: usize, flags: c_uint);
    cuMemHostGetDevicePointer_v2(address: Any, pointer: Any, flags: c_uint);
    cuMemFreeHost(pointer: Any);
    cuMemcpyHtoD_v2(to: u64, from: Any, bytes: usize);
    cuMemcpyHtoDAsync_v2(to: u64, from: Any, bytes: usize, stream: Any);
    cuMemcpyDtoHAsync_v2(to: Any, from: u64, bytes: usize, stream: Any);
    cuMemsetD8Async(address: u64, value: u8, bytes: usize, stream: Any);
    cuStreamCreateWithPriority(stream: Any, flags: c_uint, priority: c_int);
    cuStreamQuery(stream: Any);
    cuStreamSynchronize(stream: Any);
    cuStreamDestroy_v2(stream: Any);
    cuEventCreate(event: Any, flags: c_uint);
    cuEventRecord(event: Any, stream: Any);
    cuEventSynchronize(event: Any);
    cuEventDestroy_v2(event: Any);
    cuLaunchKernel(
        function: Any, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: Any, arguments: Any, extra: Any
    );
}

/// `CUresult` is a closed enum, and newer drivers return codes beyond it. So only the codes that
/// callers tell apart pass through.
fn outcome(function: &'static str, code: c_uint) -> CUresult {
    const NOT_READY: c_uint = CUresult::CUDA_ERROR_NOT_READY as c_uint;
    match code {
        0 => CUresult::CUDA_SUCCESS,
        NOT_READY => CUresult::CUDA_ERROR_NOT_READY,
        _ => {
            FAILURE.set((function, code));
            CUresult::CUDA_ERROR_UNKNOWN
        }
    }
}

/// Loads the driver, or says why there is none.
pub fn load() -> Result<()> {
    DRIVER.as_ref().map(drop).map_err(|why| anyhow!("no CUDA driver can be loaded ({why})"))
}

fn last_failure() -> anyhow::Error {
    let (function, code) = FAILURE.get();
    let mut text = std::ptr::null();
    // SAFETY: the driver stores either null or a static string.
    let meaning = unsafe {
        if let Ok(driver) = &*DRIVER {
            (driver.cuGetErrorString)(code, &mut text);
        }
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    anyhow!("{function} failed with CUDA error {code}: {}", meaning.to_string_lossy())
}

/// Turns the result of the latest driver call into an error that names the call and the cause.
pub trait Checked<T> {
    fn checked(self) -> Result<T>;
}

impl<T> Checked<T> for CudaResult<T> {
    fn checked(self) -> Result<T> {
        self.map_err(|_| last_failure())
    }
}

impl Checked<()> for CUresult {
    fn checked(self) -> Result<()> {
        if self == Self::CUDA_SUCCESS { Ok(()) } else { Err(last_failure()) }
    }
}
