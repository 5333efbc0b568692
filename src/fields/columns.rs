//! What the table of fields is made of, and what it asks of an encoder.

use crate::backend::Demand;
use centroidd_client::Field;
use std::ops::{BitAnd, BitOr};

/// One row of the table.
pub struct Entry {
    pub name: &'static str,
    /// What comes before its value in JSON.
    pub key: &'static str,
    pub help: &'static [&'static str],
    pub unit: &'static str,
    /// It is there when all of these are.
    pub group: Groups,
    pub number: NumberType,
    pub is_nullable: bool,
    pub nesting: Nesting,
    pub columns: &'static [Column],
}

/// One number of a field, as tables and packed records name it.
pub struct Column {
    pub name: &'static str,
    /// Its name in a JSON record, and what comes before it there.
    pub member: &'static str,
    pub key: &'static str,
}

/// How JSON holds a field's numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Nesting {
    Single,
    List,
    /// A list of any length but 0, which only JSON can hold.
    OpenList,
    /// A list of `[x, y]`.
    Points,
    /// The same of any length, which only JSON can hold.
    OpenPoints,
    /// With the name of its type in the Rust client.
    Record(&'static str),
    /// A record whose members differ in type has a row for each, under one name.
    First(&'static str),
    Next,
    Last,
}

/// A set of the conditions under which fields appear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Groups(u64);

impl Groups {
    pub const BASIC: Self = Self(1 << 32);
    /// A table repeats in each row what JSON says once for the frame.
    pub const TABLE: Self = Self(1 << 33);
    pub const WEIGHTED: Self = Self(1 << 34);
    pub const TRACKED: Self = Self(1 << 35);
    pub const LENS: Self = Self(1 << 36);
    pub const PLANE: Self = Self(1 << 37);
    /// No configuration gives it to every object, so it has no columns.
    pub const MERGED: Self = Self(1 << 38);
    pub const GROUPED: Self = Self(1 << 48);
    pub const OVERSIZED: Self = Self(1 << 49);
    pub const RANGE: Self = Self(1 << 52);
    /// All that an object can have without being asked.
    pub(super) const UNASKED: Self = Self(!(u32::MAX as u64) & !Self::TABLE.0);
    /// Those that need no stage, and no pixels.
    pub(super) const DERIVED: Self = Self(!Demand::OF_PIXELS.0 as u64).and(Self::BASIC).and(Self::TABLE);

    /// An optional field, which is there if it is asked for.
    pub const fn of(field: Field) -> Self {
        Self::asked(Demand::of(field))
    }

    pub const fn asked(demand: Demand) -> Self {
        Self(demand.0 as u64)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::default() }
    }

    #[inline(always)]
    pub const fn covers(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Groups {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.and(other)
    }
}

impl BitAnd for Groups {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// An encoder of objects.
pub trait Sink {
    /// `None` is `null`. There may be fewer numbers than columns.
    fn put<N: Number>(&mut self, entry: &Entry, numbers: Option<&[N]>);

    /// The field is shown, and this object does not have it.
    fn lacks(&mut self, entry: &Entry);
}

/// What each client calls a type of number.
#[derive(Clone, Copy, PartialEq)]
pub struct NumberType {
    pub rust: &'static str,
    pub python: &'static str,
    /// In a packed record.
    pub numpy: &'static str,
    /// What a packed record holds in place of a number that is not there.
    pub filler: &'static [u8],
}

pub trait Number: Copy {
    const TYPE: NumberType;

    /// Appends it as JSON and CSV have it, or returns false if it is undefined.
    fn print(self, out: &mut Vec<u8>) -> bool;

    fn pack(self) -> impl AsRef<[u8]>;
}

impl Number for f64 {
    const TYPE: NumberType =
        NumberType { rust: "f64", python: "float", numpy: "<f8", filler: &Self::NAN.to_le_bytes() };

    #[inline(always)]
    fn print(self, out: &mut Vec<u8>) -> bool {
        self.is_finite().then(|| out.extend_from_slice(zmij::Buffer::new().format_finite(self).as_bytes())).is_some()
    }

    #[inline(always)]
    fn pack(self) -> impl AsRef<[u8]> {
        if self.is_finite() { self } else { Self::NAN }.to_le_bytes()
    }
}

impl Number for bool {
    const TYPE: NumberType = NumberType { rust: "bool", python: "bool", numpy: "|b1", filler: &[0] };

    #[inline(always)]
    fn print(self, out: &mut Vec<u8>) -> bool {
        if self {
            out.extend_from_slice(b"true")
        } else {
            out.extend_from_slice(b"false")
        };
        true
    }

    #[inline(always)]
    fn pack(self) -> impl AsRef<[u8]> {
        [u8::from(self)]
    }
}

/// Sums of 64 bits, as nearly all are, take the quicker way.
impl Number for u128 {
    const TYPE: NumberType = NumberType { rust: "u128", python: "int", ..f64::TYPE };

    #[inline(always)]
    fn print(self, out: &mut Vec<u8>) -> bool {
        match u64::try_from(self) {
            Ok(narrow) => narrow.print(out),
            Err(_) => print_integer(self, out),
        }
    }

    #[inline(always)]
    fn pack(self) -> impl AsRef<[u8]> {
        crate::moments::to_f64(self as i128).to_le_bytes()
    }
}

macro_rules! integers {
    ($($type:ty: $rust:literal, $numpy:literal;)+) => {$(
        impl Number for $type {
            const TYPE: NumberType =
                NumberType { rust: $rust, python: "int", numpy: $numpy, filler: &[0; size_of::<Self>()] };

            #[inline(always)]
            fn print(self, out: &mut Vec<u8>) -> bool {
                print_integer(self, out)
            }

            #[inline(always)]
            fn pack(self) -> impl AsRef<[u8]> {
                self.to_le_bytes()
            }
        }
    )+};
}

integers! {
    u16: "u32", "<u2";
    u32: "u32", "<u4";
    u64: "u64", "<u8";
}

#[inline(always)]
fn print_integer(value: impl itoa::Integer, out: &mut Vec<u8>) -> bool {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    true
}

/// What a field holds: a number or several, or perhaps nothing.
pub(super) trait Value: Sized {
    type Number: Number;
    const NUMBER: NumberType = Self::Number::TYPE;
    const IS_NULLABLE: bool = false;

    fn numbers(&self) -> Option<&[Self::Number]>;

    #[inline(always)]
    fn put(self, entry: &Entry, sink: &mut impl Sink) {
        sink.put(entry, self.numbers());
    }
}

impl<N: Number> Value for N {
    type Number = N;

    fn numbers(&self) -> Option<&[N]> {
        Some(std::slice::from_ref(self))
    }
}

impl<N: Number, const COUNT: usize> Value for [N; COUNT] {
    type Number = N;

    fn numbers(&self) -> Option<&[N]> {
        Some(self)
    }
}

impl<N: Number> Value for &[N] {
    type Number = N;

    fn numbers(&self) -> Option<&[N]> {
        Some(self)
    }
}

impl<N: Number> Value for &[[N; 2]] {
    type Number = N;

    fn numbers(&self) -> Option<&[N]> {
        Some(self.as_flattened())
    }
}

impl<V: Value> Value for Option<V> {
    type Number = V::Number;
    const IS_NULLABLE: bool = true;

    fn numbers(&self) -> Option<&[V::Number]> {
        self.as_ref()?.numbers()
    }
}
