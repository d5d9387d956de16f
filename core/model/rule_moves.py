"""Rewriting a rule so that it comes on another day, or earlier or later."""

from dataclasses import replace
from datetime import date, datetime, timedelta

from core.model.errors import TimeError
from core.model.recurrence import Frequency, Rule


def rule_on_day(rule: Rule, day: date) -> Rule:
    """One that comes once a week, month or year takes this day. Any other keeps its days."""
    is_long = rule.frequency in (Frequency.WEEKLY, Frequency.MONTHLY, Frequency.YEARLY)
    if not is_long or 1 not in (len(rule.weekdays) + len(rule.month_days), len(rule.positions)):
        return rule
    is_numbered = any(number for _, number in rule.weekdays)
    # A fifth Friday is the last.
    weekdays = ((day.weekday(), (day.day + 6) // 7 % 5 or -1),) if is_numbered else ()
    months = (day.month,) if rule.frequency is Frequency.YEARLY else rule.months
    return replace(rule, weekdays=weekdays, month_days=(), months=months, positions=())


def shifted_rule(rule: Rule, start: datetime, offset: timedelta) -> Rule:
    days = ((start + offset).date() - start.date()).days
    chooses_days = bool(rule.weekdays or rule.month_days or rule.months)
    if rule.frequency.is_within_a_day:
        fits = not (chooses_days or rule.hours or rule.minutes)
    else:
        walls = [datetime.combine(start.date(), clock) + offset for clock in rule.clocks(start)]
        fits = walls[0].date() == walls[-1].date()
        rule = rule.with_clocks(wall.time() for wall in walls) if fits else rule
    if days and chooses_days:
        # "The day before the 1st" is the last day, but "before the last Friday" has no rule.
        month_days = tuple(_shifted_day(day, days, rule) for day in rule.month_days)
        by_month = rule.frequency in (Frequency.MONTHLY, Frequency.YEARLY) or rule.months
        fits = fits and all(month_days) and not (rule.weekdays and (by_month or month_days))
        fits = fits and (rule.frequency is Frequency.DAILY or not rule.positions)
        is_phased = rule.frequency is Frequency.WEEKLY and rule.interval > 1
        rule = replace(
            rule,
            month_days=tuple(filter(None, month_days)),
            weekdays=tuple(((day + days) % 7, number) for day, number in rule.weekdays),
            week_start=(rule.week_start + days) % 7 if is_phased else 0,
        )
    if not fits:
        raise TimeError("That repeat can't be moved by so much and keep one rule.")
    return replace(rule, until=rule.until and rule.until + offset)


def _shifted_day(day: int, days: int, rule: Rule) -> int | None:
    """None if the answer would differ from month to month."""
    moved = day + days
    if day * moved <= 0:
        if rule.months or rule.interval > 1:
            return None
        moved += -1 if day > 0 else 1
    return moved if max(abs(day), abs(moved)) <= 28 else None
