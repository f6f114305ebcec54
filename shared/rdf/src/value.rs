//! What a literal means: whether its text fits its datatype, and how two values compare.

use std::{cmp::Ordering, str::FromStr};

use bigdecimal::BigDecimal;
use oxsdatatypes as ox;

use crate::{Datatype, Literal, Term, vocab::xsd};

/// The XSD types derived from `xsd:integer`, each with its least and greatest value.
const INTEGER_TYPES: [(&str, Option<i128>, Option<i128>); 12] = [
    ("long", Some(i64::MIN as i128), Some(i64::MAX as i128)),
    ("int", Some(i32::MIN as i128), Some(i32::MAX as i128)),
    ("short", Some(-32768), Some(32767)),
    ("byte", Some(-128), Some(127)),
    ("unsignedLong", Some(0), Some(u64::MAX as i128)),
    ("unsignedInt", Some(0), Some(u32::MAX as i128)),
    ("unsignedShort", Some(0), Some(65535)),
    ("unsignedByte", Some(0), Some(255)),
    ("nonNegativeInteger", Some(0), None),
    ("positiveInteger", Some(1), None),
    ("nonPositiveInteger", None, Some(0)),
    ("negativeInteger", None, Some(-1)),
];

impl Datatype {
    fn xsd_name(&self) -> Option<&str> {
        self.iri().as_str().strip_prefix(xsd::NAMESPACE)
    }

    fn integer_range(&self) -> Option<(Option<i128>, Option<i128>)> {
        match self {
            Self::Integer => Some((None, None)),
            Self::Other(_) => {
                let name = self.xsd_name()?;
                INTEGER_TYPES.iter().find(|(known, ..)| *known == name).map(|&(_, min, max)| (min, max))
            }
            _ => None,
        }
    }

    /// `xsd:integer` or a type derived from it.
    pub fn is_integer(&self) -> bool {
        self.integer_range().is_some()
    }

    /// `xsd:double` or `xsd:float`.
    pub fn is_floating(&self) -> bool {
        *self == Self::Double || matches!(self, Self::Other(iri) if *iri == xsd::FLOAT)
    }

    /// A date, or a date and time.
    pub fn is_moment(&self) -> bool {
        matches!(self.xsd_name(), Some("date" | "dateTime" | "dateTimeStamp"))
    }

    pub fn is_fixed_duration(&self) -> bool {
        self.xsd_name() == Some("dayTimeDuration")
    }

    /// It may have months and years, whose lengths vary.
    pub fn is_calendar_duration(&self) -> bool {
        matches!(self.xsd_name(), Some("duration" | "yearMonthDuration"))
    }

    pub fn is_numeric(&self) -> bool {
        *self == Self::Decimal || self.is_integer() || self.is_floating()
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_integer_text(text: &str) -> bool {
    let digits = unsigned(text);
    !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit())
}

fn is_decimal_text(text: &str) -> bool {
    let text = unsigned(text);
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    digits > 0 && (digits == text.len() || (digits + 1 == text.len() && text.bytes().any(|b| b == b'.')))
}

fn is_floating_text(text: &str) -> bool {
    match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => is_decimal_text(mantissa) && is_integer_text(exponent),
        None => is_decimal_text(text) || text == "NaN" || unsigned(text) == "INF",
    }
}

/// A date that every year has, with no time zone. Most dates are, and the full parser is far slower.
fn is_ordinary_date(text: &str) -> bool {
    let &[a, b, c, d, b'-', m1, m2, b'-', d1, d2] = text.as_bytes() else { return false };
    [a, b, c, d, m1, m2, d1, d2].iter().all(u8::is_ascii_digit)
        && (*b"01"..=*b"12").contains(&[m1, m2])
        && (*b"01"..=*b"28").contains(&[d1, d2])
}

fn parses<T: FromStr>(text: &str) -> bool {
    T::from_str(text).is_ok()
}

fn compare_as<T: FromStr + PartialOrd>(left: &str, right: &str) -> Option<Ordering> {
    T::from_str(left).ok()?.partial_cmp(&T::from_str(right).ok()?)
}

impl Literal {
    /// Whether the text is a value of the datatype. A datatype that we don't know accepts any text.
    pub fn is_well_formed(&self) -> bool {
        let text = self.text.as_str();
        if let Datatype::Other(_) = self.datatype
            && let Some((min, max)) = self.datatype.integer_range()
        {
            // Too many digits for an i128 is beyond every bound on that side.
            let beyond = if text.starts_with('-') { i128::MIN } else { i128::MAX };
            let value = || text.parse().unwrap_or(beyond);
            return is_integer_text(text)
                && min.is_none_or(|min| value() >= min)
                && max.is_none_or(|max| value() <= max);
        }
        match &self.datatype {
            Datatype::String | Datatype::Language(_) => true,
            Datatype::Integer => is_integer_text(text),
            Datatype::Boolean => self.as_bool().is_some(),
            Datatype::Decimal => is_decimal_text(text),
            Datatype::Double => is_floating_text(text),
            Datatype::Date => is_ordinary_date(text) || parses::<ox::Date>(text),
            Datatype::DateTime => parses::<ox::DateTime>(text),
            Datatype::Other(_) => match self.datatype.xsd_name() {
                Some("float") => is_floating_text(text),
                Some("dateTimeStamp") => ox::DateTime::from_str(text).is_ok_and(|t| t.timezone().is_some()),
                Some("time") => parses::<ox::Time>(text),
                Some("duration") => parses::<ox::Duration>(text),
                Some("dayTimeDuration") => parses::<ox::DayTimeDuration>(text),
                Some("yearMonthDuration") => parses::<ox::YearMonthDuration>(text),
                Some("gYear") => parses::<ox::GYear>(text),
                Some("gYearMonth") => parses::<ox::GYearMonth>(text),
                Some("gMonth") => parses::<ox::GMonth>(text),
                Some("gMonthDay") => parses::<ox::GMonthDay>(text),
                Some("gDay") => parses::<ox::GDay>(text),
                Some("hexBinary") => {
                    text.len().is_multiple_of(2) && text.bytes().all(|b| b.is_ascii_hexdigit())
                }
                _ => true,
            },
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match (&self.datatype, self.text.as_str()) {
            (Datatype::Boolean, "true" | "1") => Some(true),
            (Datatype::Boolean, "false" | "0") => Some(false),
            _ => None,
        }
    }

    /// The order that SPARQL's `<` gives, exact for integers and decimals of any length. `None` when the
    /// two can't be compared.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        let (left, right) = (self.text.as_str(), other.text.as_str());
        if (&self.datatype, &other.datatype) == (&Datatype::Integer, &Datatype::Integer)
            && let Some(order) = compare_as::<i64>(left, right)
        {
            return Some(order);
        }
        if self.datatype.is_numeric() && other.datatype.is_numeric() {
            if !self.is_well_formed() || !other.is_well_formed() {
                return None;
            }
            // Rounding keeps order, so exact arithmetic is needed only to break a tie.
            return match compare_as::<f64>(left, right)? {
                Ordering::Equal if !self.datatype.is_floating() && !other.datatype.is_floating() => {
                    compare_as::<BigDecimal>(left, right)
                }
                order => Some(order),
            };
        }
        match (self.datatype.xsd_name()?, other.datatype.xsd_name()?) {
            ("string", "string") => Some(left.cmp(right)),
            ("boolean", "boolean") => Some(self.as_bool()?.cmp(&other.as_bool()?)),
            ("date", "date") => compare_as::<ox::Date>(left, right),
            ("dateTime" | "dateTimeStamp", "dateTime" | "dateTimeStamp") => {
                compare_as::<ox::DateTime>(left, right)
            }
            ("time", "time") => compare_as::<ox::Time>(left, right),
            ("gYear", "gYear") => compare_as::<ox::GYear>(left, right),
            ("gYearMonth", "gYearMonth") => compare_as::<ox::GYearMonth>(left, right),
            (
                "duration" | "dayTimeDuration" | "yearMonthDuration",
                "duration" | "dayTimeDuration" | "yearMonthDuration",
            ) => compare_as::<ox::Duration>(left, right),
            _ => None,
        }
    }
}

impl Term {
    /// Equal as values. Triple stores rewrite `1.50` as `1.5`, so what was written is compared this way.
    pub fn same_value(&self, other: &Self) -> bool {
        self == other
            || matches!((self, other), (Self::Literal(a), Self::Literal(b)) if a.compare(b) == Some(Ordering::Equal))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(text: &str, name: &str) -> Literal {
        Literal { text: text.into(), datatype: Datatype::of(&format!("{}{name}", xsd::NAMESPACE)) }
    }

    #[test]
    fn text_is_held_against_its_datatype() {
        for (text, name) in [("-0", "integer"), ("1.", "decimal"), ("-INF", "double"), ("127", "byte")] {
            assert!(typed(text, name).is_well_formed(), "{text} {name}");
        }
        for (text, name) in [("1.0", "integer"), (".", "decimal"), ("inf", "double"), ("128", "byte")] {
            assert!(!typed(text, name).is_well_formed(), "{text} {name}");
        }
    }

    #[test]
    fn the_shortcut_for_dates_agrees_with_the_parser() {
        for (month, day) in (0..14).flat_map(|month| (0..33).map(move |day| (month, day))) {
            let text = format!("2027-{month:02}-{day:02}");
            assert_eq!(typed(&text, "date").is_well_formed(), parses::<ox::Date>(&text), "{text}");
        }
    }

    #[test]
    fn decimals_compare_on_every_digit() {
        let above = typed("500.00000000000000000001", "decimal");
        assert_eq!(above.compare(&typed("500", "integer")), Some(Ordering::Greater));
        assert_eq!(typed("1.50", "decimal").compare(&typed("1.5", "decimal")), Some(Ordering::Equal));
        assert_eq!(typed("1", "integer").compare(&typed("1", "string")), None);
    }
}
