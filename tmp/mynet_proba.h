
#include <eml_net.h>
static const float mynet_layer_0_biases[2] = { 0.676418f, 1.010034f };
static const float mynet_layer_0_weights[10] = { 1.090976f, 0.902839f, 1.082055f, 0.851027f, 0.366140f, -0.024931f, -0.064742f, -0.322607f, 0.435662f, 0.178270f };
static const float mynet_layer_1_biases[2] = { -1.175220f, 1.800166f };
static const float mynet_layer_1_weights[4] = { 0.000000f, 1.641226f, 0.000000f, -1.983625f };
static const float mynet_layer_2_biases[1] = { -3.582955f };
static const float mynet_layer_2_weights[2] = { 0.000000f, 2.079188f };
static float mynet_buf1[5];
static float mynet_buf2[5];
static const EmlNetLayer mynet_layers[3] = { 
{ 2, 5, mynet_layer_0_weights, mynet_layer_0_biases, EmlNetActivationRelu }, 
{ 2, 2, mynet_layer_1_weights, mynet_layer_1_biases, EmlNetActivationRelu }, 
{ 1, 2, mynet_layer_2_weights, mynet_layer_2_biases, EmlNetActivationLogistic } };
static EmlNet mynet = { 3, mynet_layers, mynet_buf1, mynet_buf2, 5 };

    int32_t
    mynet_predict(const float *features, int32_t n_features)
    {
        return eml_net_predict(&mynet, features, n_features);
    }
    

    int32_t
    mynet_regress(const float *features, int32_t n_features, float *out, int32_t out_length)
    {
        return eml_net_regress(&mynet, features, n_features, out, out_length);
    }
    

    float
    mynet_regress1(const float *features, int32_t n_features)
    {
        return eml_net_regress1(&mynet, features, n_features);
    }
    