//! Rust without std: formatting, traits, slices, 128-bit integers, floats, and a panic at the end.
#![no_std]
#![no_main]
#![allow(dead_code)]
use core::fmt::{self, Write};

extern "C" {
    fn putchar(character: i32) -> i32;
    fn exit(status: i32) -> !;
}

struct Console;
impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            unsafe { putchar(byte.into()) };
        }
        Ok(())
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    let _ = writeln!(Console, "panic at line {}", info.location().map_or(0, |place| place.line()));
    unsafe { exit(3) }
}

fn unknown<T: Copy>(value: T) -> T {
    unsafe { core::ptr::read_volatile(&value) }
}

#[derive(Debug, Clone, Copy)]
enum Shape {
    Square(u8),
    Circle { radius: f64 },
}

#[no_mangle]
pub extern "C" fn main(_: i32, _: *const *const u8) -> i32 {
    let mut numbers = unknown([31i16, -4, 15, 9, -26]);
    numbers.sort_unstable();
    let product = unknown(u64::MAX) as u128 * unknown(1000u128) / unknown(7);
    let items: [&dyn fmt::Debug; 7] = [
        &numbers,
        &unknown(Shape::Square(4)),
        &unknown(Shape::Circle { radius: 0.1 + unknown(0.2) }),
        &product,
        &(unknown(1e10f32) as i32, unknown(200u8).saturating_add(100), unknown(i64::MAX).checked_mul(2)),
        &unknown("12 30 x").split(' ').filter_map(|word| word.parse::<u32>().ok()).sum::<u32>(),
        &(unknown(0x1234u32).reverse_bits(), unknown(96u64).trailing_zeros(), unknown(-7i32).rem_euclid(3)),
    ];
    for item in items {
        let _ = writeln!(Console, "{:?}", item);
    }
    numbers[unknown(5)].into()
}
