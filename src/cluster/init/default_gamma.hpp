// Corrections of the default gamma, 0.5 over the variance, which far rows mislead in two ways.
#pragma once

#include "cluster/init/sample.hpp"

namespace warpcomb::cluster {

/// A few gross outliers inflate the variance, until the kernel is too wide to resist them. Returns
/// the share of it that is left without them: 1 if there are none.
template <class T>
double share_without_outliers(Engine<T>& engine, const PlacedSample<T>& sample, Model model);

/// A Gaussian's distance, 1 - K, beyond which a row is uncovered: it hardly draws the centre.
inline constexpr double kLevelledOff = 0.85;

/// A far cluster lies where the kernel has levelled off, and may cost too little to be given a
/// centre. Returns the share of the weight that lies so far from all the centres.
double uncovered_share(const Sample& sample, const std::vector<Leaders>& leaders);

}  // namespace warpcomb::cluster
