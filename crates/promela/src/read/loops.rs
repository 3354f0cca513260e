//! `for` and `select`, written out as Spin writes them out.

use wherefore_source::{Diagnostic, Span};

use super::{Parsed, Reader};
use crate::program::{
    Action, Cell, Expr, Field, Initial, Meaning, Member, Operator, Place, Probe, Receive, Send,
    Type,
};

/// A `select` between literal numbers that are at most this far apart takes one step.
const MAX_DIRECT_RANGE: i32 = 32;

/// An expression with its text.
type Bound = (Expr, String);

impl Reader {
    fn range(&mut self) -> Parsed<(Bound, Bound)> {
        self.expect(":")?;
        let (low, low_text, _) = self.with_text(Self::expression)?;
        self.expect("..")?;
        let (high, high_text, _) = self.with_text(Self::expression)?;
        self.expect(")")?;
        Ok(((low, low_text), (high, high_text)))
    }

    pub(super) fn select(&mut self, span: Span) -> Parsed<()> {
        self.expect("(")?;
        let is_literal =
            &*self.peek(1).text == ":" && &*self.peek(3).text == ".." && &*self.peek(5).text == ")";
        let (place, name, _) = self.with_text(|reader| reader.reference()?.scalar())?;
        let (low, high) = self.range()?;
        if is_literal && low.0.constant().zip(high.0.constant()).is_some_and(|(a, b)| a > b) {
            return Err(Diagnostic::error(span, "this range is empty"));
        }
        if let (true, Some(low), Some(high)) = (is_literal, low.0.constant(), high.0.constant())
            && (0..=MAX_DIRECT_RANGE).contains(&high.saturating_sub(low))
        {
            return self.choice(false, span, |reader, index| {
                let value = low + index as i32;
                reader.step(
                    Action::Assign(place.clone(), Expr::Constant(value)),
                    &format!("{name} = {value}"),
                    span,
                )?;
                Ok(value < high)
            });
        }
        self.step(Action::Assign(place.clone(), low.0), &format!("{name} = {}", low.1), span)?;
        self.choice(true, span, |reader, index| {
            if index > 0 {
                return reader.leave_loop(span).map(|()| false);
            }
            let is_below = Expr::binary(Operator::Less, place.clone().read(), high.0.clone());
            reader.step(Action::Guard(is_below), &format!("{name} < {}", high.1), span)?;
            reader.step(Self::change(place.clone(), 1), &format!("{name}++"), span).map(|()| true)
        })
    }

    fn leave_loop(&mut self, span: Span) -> Parsed<()> {
        let exit = *self.body().exits.last().expect("a loop is open");
        self.jump(exit, "break", span).map(drop)
    }

    pub(super) fn for_loop(&mut self, span: Span) -> Parsed<()> {
        self.expect("(")?;
        let (variable, name, _) = self.with_text(Self::reference)?;
        let number = |value: i32| (Expr::Constant(value), value.to_string());
        if !self.accept("in") {
            let (low, high) = self.range()?;
            return self.count(
                (variable.scalar()?, name),
                low,
                (Operator::LessEqual, high),
                &[],
                span,
            );
        }
        let array = self.variable_named(&self.peek(0).text).filter(|_| &*self.peek(1).text == ")");
        if let Some(length) =
            array.and_then(|array| self.program.variables[array as usize].member.length)
        {
            self.next();
            self.expect(")")?;
            let last = (Operator::LessEqual, number(length as i32 - 1));
            return self.count((variable.scalar()?, name), number(0), last, &[], span);
        }
        // Each message is taken from the channel's head and put back at its tail.
        let (channel, channel_name, _) = self.with_text(|reader| reader.reference()?.channel())?;
        self.expect(")")?;
        let places = self.places(&variable);
        let (fields, values) =
            places.into_iter().map(|place| (Field::Store(place.clone()), place.read())).unzip();
        let receive = Receive { channel: channel.clone(), fields, is_random: false, keeps: false };
        let send = Send { channel: channel.clone(), values, is_sorted: false };
        let rotation = [
            (Action::Receive(Box::new(receive)), format!("{channel_name}?{name}")),
            (Action::Send(Box::new(send)), format!("{channel_name}!{name}")),
        ];
        let (name, of_type) = (
            format!("count_{}", self.program.variables.len()),
            Type::Scalar(Cell::Short, Meaning::Number),
        );
        let counter = Member {
            name: name.clone(),
            span,
            of_type,
            length: None,
            offset: 0,
            initial: Initial::Zero,
        };
        let counter = self.declare(counter)?.swap_remove(0);
        let length = (Expr::probe(Probe::Length(channel)), format!("len({channel_name})"));
        self.count((counter, name), number(0), (Operator::Less, length), &rotation, span)
    }

    /// Reads the body of a loop that counts from `low`, and starts each round with `opening`.
    fn count(
        &mut self,
        (place, name): (Place, String),
        low: Bound,
        (relation, high): (Operator, Bound),
        opening: &[(Action, String)],
        span: Span,
    ) -> Parsed<()> {
        self.step(Action::Assign(place.clone(), low.0), &format!("{name} = {}", low.1), span)?;
        self.choice(true, span, |reader, index| {
            if index > 0 {
                reader.step(Action::Else, "else", span)?;
                return reader.leave_loop(span).map(|()| false);
            }
            let symbol = if relation == Operator::Less { "<" } else { "<=" };
            let goes_on = Expr::binary(relation, place.clone().read(), high.0.clone());
            reader.step(Action::Guard(goes_on), &format!("{name} {symbol} {}", high.1), span)?;
            opening
                .iter()
                .try_for_each(|(action, text)| reader.step(action.clone(), text, span))?;
            reader.body().scopes.push(Default::default());
            reader.between("{", "}", Self::sequence)?;
            reader.body().scopes.pop();
            reader.step(Self::change(place.clone(), 1), &format!("{name}++"), span).map(|()| true)
        })
    }
}
