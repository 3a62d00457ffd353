//! Drive: a car finds its way through the traffic of a city.

mod view;
